"""The questionnaire page, the widget, the console and the demo shop: static files that use the API."""
