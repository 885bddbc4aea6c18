use leptos::prelude::*;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Beyond this many words the two texts are shown whole, since comparing them would stall the page.
const WORDS_MAX: usize = 4000;

/// `after`, with the words that were removed from `before` struck out and the new ones marked.
pub fn word_diff(before: &str, after: &str) -> AnyView {
    let (old, new) = (words(before), words(after));
    let (old, new) = if old.len() + new.len() > WORDS_MAX { (vec![before], vec![after]) } else { (old, new) };
    let pieces = capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().map(|operation| {
        let (tag, removed, added) = operation.as_tag_tuple();
        let (removed, added) = (old[removed].concat(), new[added].concat());
        match tag {
            DiffTag::Equal => added.into_any(),
            DiffTag::Delete => view! { <del>{removed}</del> }.into_any(),
            DiffTag::Insert => view! { <ins>{added}</ins> }.into_any(),
            DiffTag::Replace => view! { <del>{removed}</del><ins>{added}</ins> }.into_any(),
        }
    });
    view! { <span class="verbatim">{pieces.collect_view()}</span> }.into_any()
}

/// Each word, and the space after it as a piece of its own.
fn words(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(char::is_whitespace).map(|piece| piece.split_at(piece.trim_end().len()));
    pieces.flat_map(<[&str; 2]>::from).filter(|piece| !piece.is_empty()).collect()
}
