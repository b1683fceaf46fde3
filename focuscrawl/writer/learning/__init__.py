"""Keeps each topic's page classifier and link model in step with the stored pages."""
