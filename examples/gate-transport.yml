# A reusable workflow for GitHub Actions: is a transport request fit for release?
# Copy it to .github/workflows/. It changes and releases nothing.
name: Gate a transport

on:
  workflow_call:
    inputs:
      transport: { type: string, required: true, description: "Such as DEVK900001" }
      sap-url: { type: string, required: true }
      sap-client: { type: string, default: "100" }
      toolkit: { type: string, required: true, description: "The Git URL of the ADT toolkit" }
      toolkit-ref: { type: string, required: true, description: "Its commit or tag" }
      runner: { type: string, default: self-hosted, description: "A Linux runner that reaches SAP" }
      code-scanning: { type: boolean, default: true, description: "Show the ATC findings there" }
    secrets:
      sap-user: { required: true }
      sap-password: { required: true }

jobs:
  gate:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 45
    permissions: { actions: read, contents: read, security-events: write }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }

      - name: Install the toolkit # By path, as its packages are on no index.
        env:
          TOOLKIT: ${{ inputs.toolkit }}
          REF: ${{ inputs.toolkit-ref }}
        run: |
          cd "$RUNNER_TEMP"
          git clone -q -- "$TOOLKIT" adt && cd adt && git checkout -q "$REF" --
          python3 -m venv .venv
          .venv/bin/pip install -q -c constraints.txt ./packages/adt-core ./packages/adt-mcp
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"

      - name: Gate the transport
        env:
          SAP_URL: ${{ inputs.sap-url }}
          SAP_CLIENT: ${{ inputs.sap-client }}
          SAP_USER: ${{ secrets.sap-user }}
          SAP_PASSWORD: ${{ secrets.sap-password }}
          TRANSPORT: ${{ inputs.transport }}
        run: |
          export SAP_READ_ONLY=true
          verdict=0
          adt-mcp call SAPTransport action=gate "id=$TRANSPORT" || verdict=$?
          # 0 is a go and 1 a no-go. After 2 (a wrong call or logon) or 3 (no answer), stop.
          if [ "$verdict" -gt 1 ]; then exit "$verdict"; fi
          # The gate alone decides. These write its details, and exit with 1 for any finding.
          report() { adt-mcp call SAPDiagnose "transport=$TRANSPORT" "$@" || [ $? -eq 1 ]; }
          report action=unittest format=junit toFile=unit.xml
          report action=atc format=sarif toFile=atc.sarif
          exit "$verdict"

      - name: Upload JUnit and SARIF
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-${{ inputs.transport }}
          path: |
            unit.xml
            atc.sarif
      - name: Show the ATC findings in code scanning
        if: ${{ !cancelled() && inputs.code-scanning && hashFiles('atc.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with: { sarif_file: atc.sarif, category: atc }
