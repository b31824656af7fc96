"""The extension for LibreOffice Calc. Its own sources are in addin/libreoffice."""
