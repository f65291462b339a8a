"""Finding and reading scripts, projects and string tables."""
