"""All that Teamlore stores."""
