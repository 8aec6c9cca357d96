//! `mutation.html`: one file that fetches nothing. Its script draws only what is on the screen.

mod data;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::overview;
use super::subject::Subject;
use crate::report::inert;
use crate::wording::inert::printable;
use crate::wording::percent;

const STYLE: &str = concat!(include_str!("frame.css"), include_str!("views.css"));
/// One module, so the files share their names. The last one starts the page.
const SCRIPT: &str = concat!(
    include_str!("text.js"),
    include_str!("go.js"),
    include_str!("model.js"),
    include_str!("card.js"),
    include_str!("source.js"),
    include_str!("overview.js"),
    include_str!("frame.js"),
    include_str!("app.js"),
);

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    let (head, frame) = (head(subject).into_string(), frame(subject).into_string());
    writeln!(out, "<!DOCTYPE html><!-- Written by go-mutants -->\n<html lang=\"en\">{head}<body>{frame}")?;
    block(out, "report", &data::index(subject))?;
    for (index, details) in data::details(subject).enumerate() {
        block(out, &format!("details-{index}"), &details)?;
    }
    write!(out, "<script type=\"module\">{SCRIPT}</script></body></html>")
}

fn block(out: &mut impl Write, id: &str, value: &impl serde::Serialize) -> io::Result<()> {
    write!(out, "<script type=\"application/json\" id=\"{id}\">")?;
    inert::json(out, value)?;
    out.write_all(b"</script>\n")
}

fn head(subject: &Subject) -> Markup {
    let [script, style] = [SCRIPT, STYLE].map(|text| STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    );
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(policy);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (printable(&overview::title(subject.report))) ": mutation report" }
            style { (PreEscaped(STYLE)) }
        }
    }
}

fn frame(subject: &Subject) -> Markup {
    html! {
        header #top {
            a href="#" { "go-mutants" }
            span.quiet { (printable(&overview::title(subject.report))) }
            span.spacer {}
            input #search type="search" placeholder="Search code, files and IDs  /" aria-label="Search" spellcheck="false";
            button #theme title="Light or dark (t)" { "Theme" }
            button #keys title="Keys (?)" { "Keys" }
        }
        div #filters role="group" aria-label="Filters" {
            div #chips {}
            span.spacer {}
            a #reset hidden { "Reset filters" }
            select #rule aria-label="Rule" { option value="" { "All rules" } }
        }
        nav #tree aria-label="Packages and files" {}
        main #main tabindex="-1" {
            // Some CI servers forbid scripts in the files that they serve.
            p.overview {
                "The score is " (percent(subject.report.summary.score_percent)) ". The rest of this page is drawn by a "
                "script. If it does not appear, save the file and open it from your disk."
            }
        }
        dialog #help {}
    }
}
