"""Cell values to arrays and back: the only place that knows about gaps, headings, text numbers and errors."""
