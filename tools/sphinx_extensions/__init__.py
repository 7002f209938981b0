"""What the build adds to the pages. _config.yml lists the extensions."""
