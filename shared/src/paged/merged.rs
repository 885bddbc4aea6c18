//! Two sequences of entries, each in the order of its keys, as one that can be walked from either end.

use std::iter::Fuse;

pub(super) fn merged<A: Iterator, B: Iterator>(one: A, other: B) -> Interleaved<A, B> {
    Interleaved(
        Ends { rest: one.fuse(), front: None, back: None },
        Ends { rest: other.fuse(), front: None, back: None },
    )
}

pub(super) struct Interleaved<A: Iterator, B: Iterator>(Ends<A>, Ends<B>);

struct Ends<I: Iterator> {
    rest: Fuse<I>,
    front: Option<I::Item>,
    back: Option<I::Item>,
}

impl<I: Iterator> Ends<I> {
    fn front(&mut self) -> &mut Option<I::Item> {
        self.front = self.front.take().or_else(|| self.rest.next()).or_else(|| self.back.take());
        &mut self.front
    }
}

impl<I: DoubleEndedIterator> Ends<I> {
    fn back(&mut self) -> &mut Option<I::Item> {
        self.back = self.back.take().or_else(|| self.rest.next_back()).or_else(|| self.front.take());
        &mut self.back
    }
}

fn take_either<K, V>(
    one: &mut Option<(K, V)>,
    other: &mut Option<(K, V)>,
    leads: fn(&K, &K) -> bool,
) -> Option<(K, V)> {
    match (&*one, &*other) {
        (Some((ours, _)), Some((theirs, _))) if leads(theirs, ours) => other.take(),
        _ => one.take().or_else(|| other.take()),
    }
}

impl<K: Ord, V, A: Iterator<Item = (K, V)>, B: Iterator<Item = (K, V)>> Iterator for Interleaved<A, B> {
    type Item = (K, V);

    fn next(&mut self) -> Option<(K, V)> {
        take_either(self.0.front(), self.1.front(), K::lt)
    }
}

impl<K: Ord, V, A, B> DoubleEndedIterator for Interleaved<A, B>
where
    A: DoubleEndedIterator<Item = (K, V)>,
    B: DoubleEndedIterator<Item = (K, V)>,
{
    fn next_back(&mut self) -> Option<(K, V)> {
        take_either(self.0.back(), self.1.back(), K::gt)
    }
}
