import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text.masking import MASK, mask, mask_within

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lw9" * 5
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}==\n-----END RSA PRIVATE KEY-----"
SECRETS = [
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM[:35],
    "xoxb-" + "1234567890-" + RANDOM[:24],
    "xapp-" + "1-A0123-" + RANDOM,
    "ghp_" + RANDOM[:36],
    "github_pat_" + RANDOM * 2,
    "glpat-" + RANDOM[:20],
    "sk-" + "proj-" + RANDOM,
    "sk_" + "live_" + RANDOM[:24],
    "abc8Q~" + RANDOM[:34],
    "tlk_" + "0f" * 24,
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    PEM,
    PEM.replace("\n", "\\n"),
    PEM.replace("-----", "——-"),
    PEM.rpartition("\n")[0],
]
AROUND = [
    ("postgres://app:{}@db.example:5432/app", "hunter2"),
    ("redis://:{}@cache:6379", "p@ss:w0rd!"),
    ("see https://ci:{}@ci.example/job?to=me@example.com", "hunter2"),
    ("<https://ci:{0}@ci.example|https://ci:{0}@ci.example>", "a&amp;b"),
    ("mongodb+srv://me@corp:{}@cluster.example", "a/b+c"),
    ("jdbc:postgresql://db/app?user=app&password={}&ssl=true", "hunter2"),
    ("Server=db;Uid=app;Pwd={};", "hunter2"),
    ("export DB_PASSWORD='{}'", "hunter2"),
    ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[:19]),
    ("AccountKey={};EndpointSuffix=core.windows.net", RANDOM + "=="),
    ("curl -H 'Authorization: Bearer {}'", RANDOM),
    ('{{"api_key": "{}"}}', RANDOM),
    ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM[:24]}"),
]
HARMLESS = [
    "Rotate the password monthly",
    "the password is on the card at reception",
    "password: ask Ana",
    "fixed in 3f786850e387550fdab836ed7e6dc881de23001b, see 3f78685",
    "token refresh broke in 3f786850e387550fdab836ed7e6dc881de23001b",
    "sha256:" + "9f86d081" * 8,
    "request 550e8400-e29b-41d4-a716-446655440000 failed",
    "https://example.com:8443/users/@ana and git@example.com:acme/app.git and ssh://git@example.com:22/app",
    "http://localhost:3000?email=ana@example.com",
    "postgres://app:${DB_PASSWORD}@db/app, DB_PASSWORD=$SECRET, password=<yours>",
    "bot tokens start with xoxb- and task-scheduler-configuration-for-the-new-cluster is a branch",
    "the secret is in vault at secret/payments/production/stripe-2026",
    "secret: payments-production-stripe-2026",
    "-----BEGIN PUBLIC KEY-----\n" + RANDOM,
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_token_or_key_is_masked_whole(secret):
    assert mask(f"use `{secret}`, please") == f"use `{MASK}`, please"


@pytest.mark.parametrize(("form", "secret"), AROUND)
def test_only_the_secret_part_of_an_address_or_setting_is_masked(form, secret):
    assert mask(form.format(secret)) == form.format(MASK) == mask(form.format(MASK))


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_of_secrets_and_hashes_are_untouched(text):
    assert mask(text) == text


def test_data_is_masked_at_any_depth_and_by_its_field_names():
    data = {"content": ["ok", {"url": "amqp://a:b1c@mq", "db_password": "hunter2"}], "n": 1, "token": "word"}
    assert mask_within(data) == data | {"content": ["ok", {"url": f"amqp://a:{MASK}@mq", "db_password": MASK}]}


@given(st.lists(st.sampled_from([*SECRETS, *HARMLESS]) | st.text(max_size=8), max_size=6), st.sampled_from(" \n"))
def test_no_neighbour_hides_a_secret_and_masking_twice_changes_nothing(pieces, between):
    masked = mask(between.join(pieces))
    assert not any(secret in masked for secret in SECRETS)
    assert mask(masked) == masked
