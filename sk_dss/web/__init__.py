"""The server: the dashboard, its forms and the JSON API."""
