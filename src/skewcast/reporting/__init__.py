"""Tables, plot style and HTML pages. Users' text stays text in all of them."""
