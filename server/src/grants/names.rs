//! Decisions are recorded by name, so no two people of a canvas get one that reads the same.

use std::collections::HashSet;

use shared::Actor;
use shared::api::Terms;
use unicode_security::general_security_profile::IdentifierType;
use unicode_security::{GeneralSecurityProfile, skeleton};

use crate::App;

#[derive(Clone, Copy, PartialEq)]
pub enum NamedBy {
    /// Who may not take the name of someone who has left either, and with it their past.
    Newcomer,
    /// Whose word it is that a name which is free again stands for the same person.
    Giver,
}

/// The name in `terms`, with a number after it if it is taken. Programs may share one, but not with a person.
/// A verified person has one name on every canvas, for good.
pub fn unused(app: &App, terms: &Terms, by: NamedBy) -> String {
    let is_another_device = terms.rights.is_person() && terms.parent.is_some();
    if is_another_device || terms.name.trim().is_empty() {
        return terms.name.clone();
    }
    let is_verified = terms.rights.is_person() && terms.account.is_some();
    let others: Vec<Terms> = match by {
        NamedBy::Giver if is_verified => app.credentials.ever(),
        NamedBy::Newcomer => app.credentials.ever(),
        NamedBy::Giver => app.credentials.list().into_iter().filter(|it| !it.signed_out).map(|it| it.terms).collect(),
    };
    if let Some(own) = others.iter().find(|it| is_verified && it.rights.is_person() && it.account == terms.account) {
        return own.name.clone();
    }
    let rivals = others.into_iter().filter(|other| match is_verified {
        // Or anyone could keep a newcomer from their name, by calling a token so.
        true => other.rights.is_person(),
        false => {
            (other.canvas.is_none() || other.canvas == terms.canvas)
                && (other.rights.is_person() || terms.rights.is_person())
        }
    });
    let names = rivals.map(|other| other.name).chain([app.config.name.clone(), Actor::server().name.to_string()]);
    let taken: HashSet<_> = names.flat_map(|name| looks(&name)).collect();
    let wanted = &terms.name;
    let mut names = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted} ({number})")));
    names.find(|name| !looks(name).iter().any(|look| taken.contains(look))).unwrap_or_default()
}

/// What a reader sees of a name, as it is written and in lower case: `I` passes for `l`, and `i` does not.
fn looks(name: &str) -> [String; 2] {
    let shows = |it: &char| !it.is_whitespace() && it.identifier_type() != Some(IdentifierType::Default_Ignorable);
    let shown: String = name.chars().filter(shows).collect();
    [shown.to_lowercase(), shown].map(|name| skeleton(&name).collect::<String>().to_lowercase())
}
