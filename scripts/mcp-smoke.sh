#!/usr/bin/env bash
# Calls every tool of a running relay, in a document of its own that it then deletes. Needs curl
# and jq. The relay looks DOI up, so it must be able to reach its resolver.
#
#   MCP_URL=http://127.0.0.1:9877/mcp MCP_TOKEN=… DOI=10.1002/j.1538-7305.1948.tb01338.x scripts/mcp-smoke.sh
set -euo pipefail

url=${MCP_URL:-http://127.0.0.1:9877/mcp}
token=${MCP_TOKEN:-$(cat data/mcp_token)}
doi=${DOI:-10.1002/j.1538-7305.1948.tb01338.x}
called=()

post() {
    jq -nc --arg method "$1" --argjson params "$2" '{jsonrpc: "2.0", id: 1, $method, $params}' |
        curl -sS --fail-with-body "$url" -H @<(echo "Authorization: Bearer $token") \
            -H 'Content-Type: application/json' --data-binary @-
}

# call TOOL ARGUMENTS: the arguments are a jq expression, in which `.` is the last result.
call() {
    local params answer tool=${prefix-docushark_}$1
    params=$(jq -c --arg name "$tool" --arg docId "${doc:-}" --arg doi "$doi" \
        --argjson first "${first:-null}" "{\$name, arguments: ($2)}" <<< "${result:-null}")
    answer=$(post tools/call "$params")
    if ! result=$(jq -ce '.result | select(.isError == false) | .structuredContent // {}' <<< "$answer"); then
        echo "$1 failed: $answer" >&2
        exit 1
    fi
    called+=("$tool")
    echo "ok $1"
}

call get_skills '{}'
call create_document '{name: "Smoke test", content: "# One\n\nAlpha\n\n| a | b |\n|-|-|"}'
first=$result
doc=$(jq -r .id <<< "$result")
call rename_document '{$docId, name: "Smoke"}'
call get_document '{$docId}'
call list_documents '{}'

call set_prose '{$docId, anchor: "Alpha", content: "Alpha by {{Who}}"}'
call edit_text '{$docId, edits: [{find: "Alpha", replace: "Beta"}]}'
call insert_block '{$docId, position: "end", content: "Gamma"}'
call move_block '{$docId, anchor: "Gamma", position: "start"}'
call delete_block '{$docId, anchor: "Gamma"}'
call insert_section '{$docId, level: 2, title: "Two"}'
call restructure_outline '{$docId, op: "promote", id: .section.id}'
call get_outline '{$docId}'
call get_prose '{$docId, section: .outline[0].id, format: "markdown"}'
call get_table '{$docId}'
call edit_table '{$docId, op: "addRow", cells: ["c", "d"], expectedRevision: .revision}'
call batch '{$docId, steps: [{tool: "insert_block", arguments: {position: "end", content: "Delta"}}]}'
call set_fields '{$docId, fields: [{name: "Who", value: "Ana"}]}'
call list_fields '{$docId}'

call resolve_doi '{$doi}'
call add_reference '{$docId, items: [.reference]}'
call update_reference '{$docId, id: .added[0], item: {note: "Read"}}'
call set_citation_style '{$docId, style: "mla"}'
call list_references '{$docId}'
call delete_reference '{$docId, id: .references[0].id}'

call add_file '{$docId, fileName: "a.txt", base64: "YWJj", position: "end"}'
call list_files '{$docId}'
call get_file '{$docId, blobRef: .files[0].blobRef}'
call get_storage '{}'
call export_document '{$docId, format: "html"}'

call list_icons '{query: "postgres"}'
call add_shape '{$docId, shape: {kind: "rectangle", id: "a", iconId: .icons[0].id}}'
call add_shapes '{$docId, shapes: [{kind: "ellipse", id: "b", x: 300}]}'
call connect '{$docId, fromId: "a", toId: "b"}'
call reorder_shapes '{$docId, order: [.id, "a", "b"]}'
call update_shape '{$docId, id: "b", patch: {text: "Next"}}'
call generate_diagram '{$docId, mermaid: "graph TD; c --> d"}'
call get_shape '{$docId, id: .nodes.c}'
call arrange_page '{$docId}'
call get_page '{$docId}'
call render_page '{$docId}'
call delete_shape '{$docId, id: "a"}'
call add_canvas_page '{$docId}'
call rename_canvas_page '{$docId, pageId: .id, name: "Second"}'
call reorder_canvas_page '{$docId, order: [.pageId, $first.canvasPageId]}'
call delete_canvas_page '{$docId, pageId: .order[0]}'

call add_prose_page '{$docId}'
call rename_prose_page '{$docId, pageId: .id, name: "Second"}'
call reorder_prose_pages '{$docId, order: [.pageId, $first.prosePageId]}'
call delete_prose_page '{$docId, pageId: .order[0]}'

call set_tags '{$docId, tags: ["smoke"]}'
call query_documents '{tags}'
call search '{query: "smoke"}'
prefix='' call search '{query: "smoke"}'
prefix='' call fetch '{id: $docId}'
call check_links '{$docId}'
call get_changes '{$docId, since: "1h"}'

call add_comment '{$docId, text: "A comment"}'
call reply_to_comment '{$docId, threadId, text: "A reply"}'
call resolve_comment '{$docId, threadId}'
call list_comments '{$docId}'
call insert_block '{$docId, position: "end", content: "Suggested", suggest: true}'
call reject_suggestion '{$docId, suggestionId}'
call list_suggestions '{$docId}'
call save_version '{$docId, name: "Smoke"}'
call get_diff '{$docId}'
call list_history '{$docId}'
call revert '{$docId, entry: .entries[0].id}'
call delete_version '{$docId, version: "Smoke"}'
call publish_document '{$docId}'
call list_published '{$docId}'
call unpublish_document '{$docId}'

call move_document '{$docId, folder: "smoke"}'
call get_document '{$docId}'
call share_document '{$docId, user: .owner, permission: "none"}'
call transfer_document '{$docId, user: .owner}'
call delete_document '{$docId}'

post tools/list '{}' | jq -r '[.result.tools[].name] as $all | ($all - $ARGS.positional) as $left |
    if $left == [] then "All \($all | length) tools work." else error("not called: \($left)") end' \
    --args "${called[@]}"
