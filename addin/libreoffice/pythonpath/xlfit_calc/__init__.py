"""The extension's own modules; LibreOffice puts the folder `pythonpath` on its path."""
