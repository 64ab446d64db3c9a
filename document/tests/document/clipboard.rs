//! HTML in the forms that Google Docs, Word and GitHub put on the clipboard.

use crate::support::{actions, html, to_html, to_md};

#[test]
fn google_docs() {
    let plain = "font-size:11pt;font-family:Arial,sans-serif;color:#000000;background-color:transparent;\
                 font-weight:400;font-style:normal;text-decoration:none;vertical-align:baseline;white-space:pre-wrap;";
    let run = |text: &str, style: &str| format!("<span style=\"{plain}{style}\">{text}</span>");
    let line = |text: &str| format!("<p dir=\"ltr\" role=\"presentation\">{}</p>", run(text, ""));
    let pasted = html(&format!(
        r#"<meta charset="utf-8"><b style="font-weight:normal;" id="docs-internal-guid-1a"><h2 dir="ltr">{}</h2>
        <p dir="ltr" style="line-height:1.38;text-align: center;">{}{}{}{}{}</p>
        <ul><li aria-level="1" style="list-style-type:disc;{plain}">{}</li><ol><li aria-level="2">{}</li></ol></ul>
        <ul><li role="checkbox" aria-checked="true"><img src="data:," alt="checked" aria-roledescription="checkbox">{}</li></ul>
        <div dir="ltr"><table><colgroup><col width="90"></colgroup><tbody><tr><td style="background-color:#ffff00;">{}</td></tr></tbody></table></div>
        </b><br class="Apple-interchange-newline">"#,
        run("Plan", ""),
        run("a ", ""),
        run("b", "font-weight:700;"),
        run("c", "font-style:italic;text-decoration:line-through;"),
        run("d", "color:#ff0000;background-color:#ffff00;"),
        run("e", "vertical-align:super;"),
        line("one"),
        line("inner"),
        line("done"),
        line("cell"),
    ));
    let expected = [
        r#"<h2>Plan</h2><p style="text-align: center">a <strong>b</strong><em><s>c</s></em>"#,
        r#"<mark style="background-color: #ffff00"><span style="color: #ff0000">d</span></mark><sup>e</sup></p>"#,
        r#"<ul><li><p>one</p><ol><li><p>inner</p></li></ol></li></ul>"#,
        r#"<ul data-type="taskList"><li data-type="taskItem" data-checked="true"><p>done</p></li></ul>"#,
        r#"<table><tr><td style="background-color: #ffff00"><p>cell</p></td></tr></table>"#,
    ];
    assert_eq!(to_html(&pasted.blocks), expected.concat());
    assert_eq!(actions(&pasted), []);
}

#[test]
fn word() {
    let item = |list: &str, bullet: &str, text: &str| {
        format!(
            "<p class=MsoListParagraphCxSpMiddle style='text-indent:-18.0pt;\r\nmso-list:{list} lfo1'>\
             <![if !supportLists]><span style='font-family:Symbol'><span\r\nstyle='mso-list:Ignore'>{bullet}\
             <span style='font:7.0pt \"Times New Roman\"'>&nbsp;&nbsp;\r\n</span></span></span><![endif]>{text}<o:p></o:p></p>\r\n"
        )
    };
    let pasted = html(&format!(
        "<html xmlns:o=\"urn:schemas-microsoft-com:office:office\"><head><meta name=ProgId content=Word.Document>\
         <!--[if gte mso 9]><xml><o:OfficeDocumentSettings/></xml><![endif]--><style>p.MsoNormal {{margin:0}}</style></head>\
         <body lang=EN-GB><!--StartFragment--><p class=MsoTitle>Report<o:p></o:p></p>\r\n\
         <p class=MsoNormal>It is <b style='mso-bidi-font-weight:normal'>very</b>\r\n<i>good</i>.<o:p></o:p></p>\
         <p class=MsoNormal><o:p>&nbsp;</o:p></p>{}{}{}{}{}\
         <table class=MsoTableGrid border=1><tr><td width=90 valign=top>{}</td></tr></table><!--EndFragment--></body></html>",
        item("l0 level1", "·", "one"),
        item("l0 level2", "o", "inner"),
        item("l0 level1", "·", "two"),
        item("l1 level1", "3.", "third"),
        item("l1 level1", "4.", "fourth"),
        item("l2 level1", "a)", "in a cell"),
    ));
    let lists = "- one\n  - inner\n- two\n\n3) third\n4) fourth";
    let table = "<table><tr><td><ol><li><p>in a cell</p></li></ol></td></tr></table>";
    assert_eq!(
        to_md(&pasted.blocks),
        format!("# Report\n\nIt is **very** *good*.\n\n{lists}\n\n{table}")
    );
}

#[test]
fn github() {
    let theme = "box-sizing: border-box; color: rgb(31, 35, 40); font-family: -apple-system; font-style: normal; \
                 orphans: 2; text-align: start; background-color: rgb(255, 255, 255);";
    let pasted = html(&format!(
        r##"<meta charset='utf-8'><span style="{theme} font-weight: 400; display: inline !important;">Half a line</span>
        <div class="markdown-heading" style="{theme}"><h2 class="heading-element" style="font-weight: 600;">Use</h2>
        <a id="user-content-use" class="anchor" href="#use"><svg class="octicon"><path d="M0"></path></svg></a></div>
        <p style="{theme} font-weight: 400;"><strong style="font-weight: var(--base-text-weight-semibold, 600);">Run</strong><span>&#32;</span><code style="background-color: rgb(1, 2, 3);">it</code></p>
        <div class="highlight highlight-source-rust notranslate"><pre><span class="pl-k">let</span> x;</pre></div>
        <div class="markdown-alert markdown-alert-warning"><p class="markdown-alert-title"><svg></svg>Warning</p><p>Careful</p></div>
        <ul class="contains-task-list"><li class="task-list-item"><input type="checkbox" disabled="" checked=""> Done</li></ul>
        <markdown-accessiblity-table><table><thead><tr><th align="right" style="font-weight: 600;">a</th></tr></thead><tbody><tr><td>b</td></tr></tbody></table></markdown-accessiblity-table>"##
    ));
    let expected = "Half a line\n\n## Use\n\n**Run** `it`\n\n```rust\nlet x;\n```\n\n> [!WARNING]\n> Careful\n\n\
                    - [x] Done\n\n| a |\n| --: |\n| b |";
    assert_eq!(to_md(&pasted.blocks), expected);
    assert!(to_html(&pasted.blocks).starts_with("<p>Half a line</p>"));
}
