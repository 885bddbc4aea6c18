//! The one open dialog. It lives outside the screens, so that a live update never takes away what is being typed.

use std::cell::Cell;
use std::sync::Arc;

use leptos::prelude::*;

type Content = Arc<dyn Fn() -> AnyView + Send + Sync>;

thread_local! {
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
    static OPEN: ArcRwSignal<Option<(u32, Content)>> = ArcRwSignal::default();
}

pub fn open(content: impl Fn() -> AnyView + Send + Sync + 'static) {
    replace(Arc::new(content));
}

fn replace(content: Content) {
    let id = LAST_ID.replace(LAST_ID.get() + 1);
    OPEN.with(|open| open.set(Some((id, content))));
}

pub fn close() {
    OPEN.with(|open| open.set(None));
}

pub fn view() -> AnyView {
    super::each(|| OPEN.with(Get::get).into_iter().collect(), |(id, _)| *id, |(_, content)| content())
}
