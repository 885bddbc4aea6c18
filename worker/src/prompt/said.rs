//! What people said, as a model reads it.

use local::words::date_time;
use shared::view::{Remark, RemarkKind};

use super::page::Page;

const ORDER: &str =
    "Oldest first. It is part of the brief and binds the work. Where two disagree, the later one holds.";

pub(super) fn show(page: &mut Page, remarks: &[Remark]) {
    if remarks.is_empty() {
        return;
    }
    page.heading("What people said").paragraph(ORDER);
    for Remark { at, by, on, kind, question, text, .. } in remarks {
        let act = match kind {
            RemarkKind::Message => format!("wrote to {on}"),
            RemarkKind::Answer if question.is_some() => "answered".to_owned(),
            RemarkKind::Answer => format!("let {on} go on"),
            RemarkKind::Amendment => format!("had {on} amended, which you are given as it is now"),
            RemarkKind::RejectedAmendment => format!("rejected an agent's amendment of {on}"),
            RemarkKind::SendBack => format!("sent {on} back"),
            RemarkKind::UpheldFinding => format!("upheld a finding on {on}"),
            RemarkKind::BriefChange => "changed the brief, which you are given as it is now".to_owned(),
        };
        let lead = format!("{}, {by} {act}", date_time(*at));
        page.quote(&format!("A person was asked about {on}:"), question.as_deref().unwrap_or_default());
        if text.is_blank() {
            page.paragraph(&format!("{lead}."));
        } else {
            page.quote(&format!("{lead}:"), text);
        }
    }
}
