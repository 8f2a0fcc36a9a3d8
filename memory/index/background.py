"""Ordinary talk at work, of no subject in particular.

To a small model, all of it looks a little alike. Taking some of its average away from a question's vector
leaves what is particular to the question, and keeps a vague item from being near to everything.
"""

SHARE = 0.5
TALK = (
    "the service is deployed from the main branch",
    "our team owns that job and its alerts",
    "the default limit is 100 for each customer",
    "the nightly build runs at 02:00 UTC",
    "we keep the logs for 30 days",
    "the config is in the repo, ask in the channel for access",
    "the staging server is on port 8080",
    "releases go out on Tuesdays after review",
    "the API returns an error when the request times out",
    "set the flag to true and restart the worker",
    "the weekly meeting is at 10:00 in the small room",
    "tickets are assigned to whoever is on call",
    "we use version 2 of the library in production",
    "the dashboard shows the status of each account",
    "requests need a manager's approval first",
    "the data is copied to the backup every hour",
    "new users log in with their work email",
    "the contract with the vendor renews in March",
    "the tests have to pass before a merge",
    "support answers customers within one business day",
    "the cache expires after 15 minutes",
    "the steps are in the docs on the wiki",
    "the app needs an update to fix that bug",
    "the budget for it is 500 a month",
)
