"""The spreadsheet programs: marshalling and installing, with no statistics."""
