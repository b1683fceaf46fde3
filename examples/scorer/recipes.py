"""A scorer that knows a recipe by its markup. Name it as FOCUSCRAWL_SCORER=recipes.RecipeScorer."""


class RecipeScorer:
    def score_page(self, page):
        if b"schema.org/Recipe" in page.response.body:
            return 1.0
        if "sponsored" in page["title"].lower():
            return 0.0
        return None  # focuscrawl's own score stands

    def score_link(self, link, page):
        if "/recipes/" in link.url:
            return 0.9
        if "/tags/" in link.url:
            return 0.0
        return None
