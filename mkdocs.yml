# The manual as a site. Zensical, the successor of Material for MkDocs, builds it: `uv run nox -s site`.
site_name: ADT toolkit
site_dir: dist/site
dev_addr: 127.0.0.1:8100 # The tutorials use 8000.

theme:
  font: false # The pages load nothing from other hosts.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions: # Only what GitHub shows too.
  - pymdownx.highlight
  - pymdownx.superfences
  - sane_lists
  - tables
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [packages/adt-core/src, packages/adt-testkit/src]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

nav:
  - Start:
      - index.md
      - tutorial-agent.md
      - tutorial-script.md
      - installation.md
      - concepts.md
  - Guides:
      - reading.md
      - writing.md
      - objects.md
      - checking.md
      - debugging.md
      - transports.md
      - sync.md
      - logon.md
      - team.md
      - sdk.md
      - testkit.md
  - Reference:
      - tools.md
      - SDK reference:
          - api/index.md
          - api/client.md
          - api/search.md
          - api/changes.md
          - api/checks.md
          - api/systems.md
          - api/adt-testkit.md
      - configuration.md
      - reference.md
      - evidence.md
      - performance.md
      - architecture.md
      - migrating.md
