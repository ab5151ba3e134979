"""From a plant's records to its results, and from the plants' results to the fleet's."""
