"""What is turned off in a real Chromium."""

import psutil

from support.console import chromium


def test_no_pop_up_is_loaded_and_what_playwright_turns_off_stays_off():
    with chromium() as browser:
        browser.new_page()
        ask = browser.new_browser_cdp_session().send
        targets = ask("Target.getTargets", {"filter": [{}]})["targetInfos"]
        processes = ask("SystemInfo.getProcessInfo")["processInfo"]
        (pid,) = (it["id"] for it in processes if it["type"] == "browser")
        flags = " ".join(psutil.Process(pid).cmdline()).split()
    lists = [it.partition("=")[2].split(",") for it in flags if it.startswith("--disable-features")]
    theirs, ours = map(set, lists[-2:])
    assert theirs < ours
    assert [it["url"] for it in targets if "omnibox" in it["url"]] == []
