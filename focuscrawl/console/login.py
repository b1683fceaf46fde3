"""Logins that are typed into the console.

The site file's `[login]` is made from the site's own form. It holds only a variable for the
password, which stays in the console's memory and reaches each run through its environment.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic import Field

from focuscrawl.config.addresses import checked_url
from focuscrawl.console.validation import RequestBody
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import FIELDS, Form, Site
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.core.urls.domains import domain_of
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.forms import forms_in
from focuscrawl.extract.records.lookup import covers, host_entry

PASSWORD_VARIABLE = "FOCUSCRAWL_PASSWORD"
_REFERENCE = f"${{{PASSWORD_VARIABLE}}}"
_SITE_NAME = "(login)"  # of the site that carries a login where no site file does


class Login(RequestBody):
    """Where and as whom to log in."""

    url: str = Field(description="of the page with the form")
    user: str = Field(max_length=500)


def login_site(login: Login, seeds: Sequence[str], fetch: Callable[[str], Document]) -> Site:
    """Read the names of the form's fields, and return a site for the seeds that it opens."""
    url, user = checked_url(login.url), login.user.strip()
    if not user or "${" in user:
        raise CrawlError(Reason(Code.BAD_USER))
    names = next(filter(None, (form.login_names for form in forms_in(fetch(url)))), None)
    if names is None:
        raise CrawlError(Reason(Code.NO_LOGIN_FORM))
    values = json.dumps(dict(zip(names, (user, _REFERENCE), strict=True)), ensure_ascii=False)
    own = [seed for seed in seeds if domain_of(host_of(seed)) == domain_of(host_of(url))]
    opened = tuple(own or seeds[:1])  # a single sign-on is on another domain
    hosts = tuple(dict.fromkeys(map(host_entry, opened)))
    return Site(_SITE_NAME, hosts=hosts, seeds=opened, login=Form(url, FIELDS, values))


def typed_login(sites: Sequence[Site]) -> Site | None:
    """Return the login that was typed in the console, as a site that says nothing else."""
    site = next(filter(_has_typed_login, sites), None)
    return site and Site(_SITE_NAME, hosts=site.hosts, seeds=site.seeds, login=site.login)


def with_login(sites: Sequence[Site], login: Site) -> tuple[Site, ...]:
    """Give the login to the file of its site. A site of its own would follow every link there."""
    files = [
        replace(site, login=None) if _has_typed_login(site) else site
        for site in sites
        if site.name != _SITE_NAME
    ]
    for at, site in enumerate(files):
        if site.hosts and any(covers(site, seed) for seed in login.seeds):
            files[at] = replace(site, login=login.login)
            return tuple(files)
    return (*files, login)


def _has_typed_login(site: Site) -> bool:
    return site.login is not None and _REFERENCE in site.login.values
