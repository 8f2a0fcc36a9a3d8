"""Spells out the short forms of software teams, which a small embedding model doesn't know.

Stored passages depend on it, as they do on `words`. A form with two common meanings has no place here.
"""

import re

_PAIRS = """
2fa two-factor authentication; a11y accessibility; ack acknowledge; acl access control list; admin administrator;
adr architecture decision record; alb load balancer; approx approximately; arr annual recurring revenue;
auth authentication; authn authentication; authz authorization; avg average; az availability zone; bc because;
cdn content delivery network; cert certificate; certs certificates; cfg configuration; ci continuous integration;
cli command line; cmd command; config configuration; configs configuration; creds credentials; cron scheduled job;
crm customer relationship management; csat customer satisfaction; cve security vulnerability; dau daily active users;
db database; dbs databases; ddos denial of service attack; dep dependency; deps dependencies; dev development;
devs developers; dir directory; dlq dead letter queue; dm direct message; dns domain name; docs documentation;
dpa data processing agreement; dr disaster recovery; dst daylight saving time; e2e end-to-end; eng engineering;
env environment; envs environments; eod end of day; eol end of life; eom end of month; eow end of week;
eta estimated time of arrival; etl data pipeline; eur euros; faq frequently asked questions; gc garbage collection;
gcp google cloud; gdpr data privacy law; gh github; gha github actions; gps gps location; hr human resources;
hrs hours; i18n translation; iac infrastructure as code; iam access permissions; ide code editor; idp identity provider;
infra infrastructure; js javascript; jwt authentication token; k8s kubernetes; kpi key metric; kpis key metrics;
l10n localization; lb load balancer; lib library; libs libraries; llm language model; mau monthly active users;
max maximum; mfa multi-factor authentication; mgmt management; mgr manager; mins minutes; ml machine learning;
mrr monthly recurring revenue; msg message; msgs messages; mtg meeting; mttr time to recover;
mysql database; nda non-disclosure agreement; nps net promoter score; o11y observability; okr objectives;
okrs objectives; oncall on-call; oom out of memory; ooo out of office; ops operations; org organization;
os operating system; oss open source; otp one-time password; param parameter; params parameters; perf performance;
pg postgres; pii personal data; pkg package; poc proof of concept; postgres database; postgresql database;
pr pull request; preprod staging; pre-prod staging; prod production; prs pull requests; psql postgres;
pto paid time off; pw password; pwd password; qa quality testing; qps queries per second; rbac role-based access;
rca root cause analysis; repo repository; repos repositories; req request; reqs requests; retro retrospective;
rfc design proposal; rps requests per second; secs seconds; sev incident severity; sla service level agreement;
slo service level objective; sms text message; smtp email; sre site reliability; ssl tls certificate;
sso single sign-on; standup daily meeting; stg staging; svc service; tf terraform; tls ssl https; ttl time to live;
tz time zone; uat acceptance testing; ui user interface; usd dollars; ux user experience; vm virtual machine;
vms virtual machines; vpc private network; vpn private network; vuln vulnerability; waf firewall; wfh work from home;
wifi wireless internet; wip work in progress; wk week; yoy year over year; yr year
"""
_LONG_FORMS = dict(pair.split(maxsplit=1) for pair in _PAIRS.split(";"))
# Not inside a host name, a path or another identifier.
_WORD = re.compile(r"(?<![\w./@=-])[a-z0-9]{2,10}(?:-prod)?(?![\w/@=-]|\.\w)", re.IGNORECASE)


def spell_out(text: str) -> str:
    """Each short form is followed by its long one, the first time that it is used."""
    seen: set[str] = set()

    def with_long_form(found: re.Match[str]) -> str:
        long = _LONG_FORMS.get(short := found[0].lower())
        if long is None or short in seen:
            return found[0]
        seen.add(short)
        return f"{found[0]} {long}"

    return _WORD.sub(with_long_form, text)
