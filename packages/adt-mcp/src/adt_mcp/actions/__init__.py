"""The actions. Each class with `@action` in a module of this package is picked up."""
