"""Checks of a config or a project. Each module declares its rules, with their checks, fixes and examples."""
