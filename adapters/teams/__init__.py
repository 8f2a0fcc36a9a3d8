"""Microsoft Teams. Only this package imports botbuilder and MSAL."""
