"""The features of Chromium that a crawl turns off."""

# Each new window would load the address bar's pop-ups, which cost more than a small page does.
_POP_UPS = "WebUIOmniboxPopup WebUIOmniboxAimPopup"
# Chromium heeds only the last such flag, so ours has to repeat the names in Playwright's.
_AS_PLAYWRIGHT = """AimEnabled AvoidCorsURLLoaderRestartOnRedirect
    AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
    HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
    NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView TcpPortRandomizationWin ThirdPartyStoragePartitioning
    msEdgeUpdateLaunchServicesPreferredVersion msForceBrowserSignIn"""

DISABLE_FEATURES = "--disable-features=" + ",".join(f"{_POP_UPS} {_AS_PLAYWRIGHT}".split())
