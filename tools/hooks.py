"""MkDocs events. The work is done in `sitebuild`."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

from sitebuild import downloads, labs, maths, render

serving = False


def on_startup(command: str, dirty: bool) -> None:
    global serving
    serving = command == "serve"


def on_config(config: MkDocsConfig) -> None:
    labs.configure(config, serving)


@event_priority(50)  # before mkdocs-jupyter looks for notebooks
def on_files(files: Files, config: MkDocsConfig) -> None:
    render.add_dark_figures(files, config)
    downloads.add_files(files, config)
    labs.swap_for_notebooks(files, config)


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    if labs.is_lab(page.file):
        return markdown
    markdown = markdown.replace("WHEEL_URL", downloads.wheel_url(config))
    markdown = markdown.replace("WHEEL_FILE", downloads.WHEEL)
    return render.for_site(markdown)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    if labs.is_lab(page.file):
        html = labs.restyle(html, page.file, config)
    return maths.render(html, page.file.src_uri) + downloads.footer(page.file, files)
