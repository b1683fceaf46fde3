"""Makes the requests of a site file's login and searches."""

import os
from typing import Any

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.site import FIELDS, JSON, Form, Site
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.searches import page_of
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.forms import Submission, as_data, as_json
from focuscrawl.extract.records.paging import with_parameter
from focuscrawl.extract.records.searches import is_in_query, values_for
from focuscrawl.items.headers import header, redirect_target


def first_request(site: Site, search: Form, url: str) -> Request:
    """Return the POST for a page of a search, or else the request for its form."""
    address, page = search.url, page_of(url)
    parameter = site.next_page and site.next_page.parameter
    if page is not None and parameter and is_in_query(search, parameter):
        address = with_parameter(address, parameter, page) or address
    if search.kind == FIELDS:
        return request_for(Submission(address), address)
    values = values_for(site, search, url, os.environ)
    if search.kind == JSON:
        return request_for(as_json(address, values), address)
    return request_for(as_data(address, values, site.encoding), address)


def request_for(submission: Submission, page: str, **meta: Any) -> Request:
    """`page` has the form. Django, for one, refuses a POST that does not say where it is from."""
    origin, headers = origin_of(page), {}
    if submission.url != page or submission.body is not None:
        is_same = origin_of(submission.url) == origin
        headers["Referer"] = page.partition("#")[0] if is_same else f"{origin}/"
    if submission.body is not None:
        headers |= {"Content-Type": submission.content_type, "Origin": origin}
    if submission.content_type.endswith("json"):
        headers["Accept"] = "application/json, */*;q=0.5"
    method = "GET" if submission.body is None else "POST"
    meta["verbatim_url"] = True
    return Request(submission.url, None, method, headers, submission.body, meta=meta)


def redirected(request: Request, response: Response) -> Request | None:
    """Return the request that a browser sends next. `request` is as it was before its download."""
    target = redirect_target(response)
    if target is None:
        return None
    if response.status in (307, 308):
        return request.replace(url=target)
    return Request(target, meta=request.meta)


def document_of(response: Response, encoding: str | None) -> Document:
    return Document(response.body, response.url, header(response.headers, "Content-Type"), encoding)
