use super::{Closeout, Condition, Standing};
use crate::*;

impl Closeout {
    /// The closeout as a page, also the body of a pull request. What people and agents wrote stays text in it.
    pub fn markdown(&self) -> String {
        let mut page = vec![format!("# {}: {}", self.goal, plain(&self.title)), self.outcome.clone()];
        let mut section = |heading: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                page.extend([format!("## {heading}"), lines.join("\n")]);
            }
        };
        let brief = [("Intent", &self.brief.intent), ("Expected outcome", &self.brief.outcome)].into_iter();
        let brief = brief.chain(self.brief.constraints.iter().map(|constraint| ("Constraint", constraint)));
        section(
            "Brief",
            brief
                .filter(|(_, text)| !text.is_blank())
                .map(|(label, text)| format!("- {label}: {}", plain(text)))
                .collect(),
        );
        let summary = |review: &Judgement| {
            format!("Written by a model ({}), and no evidence:\n\n> {}", judge(review), plain(&review.summary))
        };
        section("Summary", self.model_summary.iter().map(summary).collect());
        section("Done conditions", self.conditions.iter().flat_map(condition).collect());
        section(
            "The goal as a whole",
            self.receipts.iter().map(|receipt| format!("- {}", plain(&receipt.to_string()))).collect(),
        );
        let surprises = self.surprises.iter().flat_map(|it| it.lines());
        section("Beyond the plan", surprises.map(|line| format!("- {}", plain(&line))).collect());
        section("With no sandbox", self.unconfined.iter().map(|it| format!("- {} {}", it.subject, it.step)).collect());
        let decisions = self.decisions.iter().map(|decided| {
            let Decision { kind, by, reason, .. } = &decided.decision;
            let reason = if reason.is_blank() { String::new() } else { format!(": {}", plain(reason)) };
            format!("- {} {}, by {}{reason}", decided.id, json_name(kind).replace('_', " "), plain(by))
        });
        section("Decisions", decisions.collect());
        let findings = self.findings.iter().map(|found| {
            let Finding { id, status, objection, .. } = &found.finding;
            format!("- {id} on {}, {}: {}", found.subject, json_name(status), plain(&objection.text))
        });
        section("Findings", findings.collect());
        let residuals = self.residuals.iter().map(|left| {
            let task = left.residual.task.map(|task| format!(" (now {task})")).unwrap_or_default();
            format!("- {} on {}: {}{task}", left.residual.id, left.subject, plain(&left.residual.text))
        });
        section("Residuals", residuals.collect());
        let cost = |name: &str, cost: &Cost| match (cost.input_tokens, cost.output_tokens) {
            (0, 0) => format!("- {}: {cost}", plain(name)),
            (input, output) => format!("- {}: {cost}, {input} tokens in, {output} out", plain(name)),
        };
        let by_model = self.cost_by_model.iter().map(|(model, spent)| cost(model, spent));
        section("Cost", [cost("In all", &self.cost)].into_iter().chain(by_model).collect());
        page.join("\n\n") + "\n"
    }
}

fn condition(condition: &Condition) -> Vec<String> {
    let standing = match condition.standing {
        Standing::NotDone => format!("not done ({})", condition.state),
        standing => format!("{standing} ({})", standing.meaning()),
    };
    let mut lines = vec![format!("- **{} {}**: {standing}", condition.task, plain(&condition.title))];
    lines.push(format!("  - Done when: {}", plain(&condition.done_when)));
    if !condition.result.is_blank() {
        lines.push(format!("  - Claim: {}", plain(&condition.result)));
    }
    if let Some(proof) = &condition.proof {
        let accepted = proof.accepted_by.as_ref().map(|by| format!(", accepted by {}", plain(by))).unwrap_or_default();
        lines.push(format!(
            "  - Proof: \"{}\"{accepted}. {}",
            plain(&proof.command.excerpt(200)),
            proof.state.sentence()
        ));
        lines.extend(proof.receipts.iter().map(|receipt| format!("    - {}", plain(&receipt.to_string()))));
    }
    lines.extend(condition.receipts.iter().map(|receipt| format!("  - {}", plain(&receipt.to_string()))));
    for review in &condition.reviews {
        lines.push(format!("  - Passed by {}: {}", judge(review), plain(&review.summary)));
        lines.extend(
            review.criteria.iter().map(|item| {
                format!("    - {} ({}): {}", plain(&item.criterion), item.outcome(), plain(&item.evidence))
            }),
        );
    }
    lines
}

fn judge(review: &Judgement) -> String {
    plain(&review.judge())
}

/// Text on one line, with nothing in it that Markdown or a forge would act on.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    for c in text.split_whitespace().collect::<Vec<_>>().join(" ").chars().filter(|c| !c.is_control()) {
        // A forge also closes what "fixes" names as GH-1, or by its address.
        let ends_with = |end: &str| {
            plain.get(plain.len().saturating_sub(end.len())..).is_some_and(|it| it.eq_ignore_ascii_case(end))
        };
        if c.is_ascii_digit() && ["gh-", "/issues/", "/pull/"].into_iter().any(ends_with) {
            plain.push('\u{2060}');
        }
        if "\\`*_[]<>&#|~".contains(c) {
            plain.push('\\');
        }
        plain.push(c);
        // A word joiner keeps a forge from notifying @someone, or closing an issue that "fixes #1" names.
        if c == '@' || c == '#' {
            plain.push('\u{2060}');
        }
    }
    plain
}
