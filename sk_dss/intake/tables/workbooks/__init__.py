"""Workbooks. calamine reads their values; a module for each format finds what it does not tell about them."""
