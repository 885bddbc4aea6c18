//! The full-text index. It holds FTS5's stems and ranks as FTS5 does, so a search finds the same in both stores.
//! PostgreSQL's own has other stems, needs an extension for accents, and takes a megabyte at most.

use std::collections::BTreeSet;

use shared::api::SearchKind;
use tokio_postgres::Row;

use super::session::{Session, text};
use crate::ApiResult;
use crate::store::search::{Found, SearchItem, SearchQuery, SearchRows, kind_name, kind_named};

/// Items are looked up by this many of a stem's first letters. A shorter word is looked for in all of a canvas's.
const START_LETTERS: usize = 3;
const BATCH_ITEMS: usize = 500;
const BATCH_BYTES: usize = 1 << 20;
/// BM25's constants.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const RARITY_MIN: f64 = 1e-6;

/// The items of the canvas `$1` that have each of the phrases `$2`, whose starts are `$3`.
const MATCHING: &str = "search_items WHERE canvas = $1 AND (cardinality($3::text[]) = 0 OR starts @> $3)
    AND NOT EXISTS (
        SELECT FROM unnest($2::text[]) AS phrase WHERE strpos(title_stems, phrase) = 0 AND strpos(body_stems, phrase) = 0
    )";
/// How often an item has each phrase. In its title it counts five times.
const COUNTS: &str = "ARRAY(
    SELECT (5 * (octet_length(title_stems) - octet_length(replace(title_stems, phrase, '')))
        + octet_length(body_stems) - octet_length(replace(body_stems, phrase, ''))) / octet_length(phrase)
    FROM unnest($2::text[]) WITH ORDINALITY AS phrases (phrase, place) ORDER BY place
)";

pub(super) struct Stemmed<'a> {
    items: Vec<&'a SearchItem>,
    titles: Vec<String>,
    bodies: Vec<String>,
    words: Vec<i64>,
    /// Of each item, parted by spaces.
    starts: Vec<String>,
}

/// As many as go into one statement, which can change no row twice.
pub(super) fn next_batch(items: &mut dyn Iterator<Item = SearchItem>) -> Option<Vec<SearchItem>> {
    let (mut batch, mut bytes) = (Vec::<SearchItem>::new(), 0);
    while batch.len() < BATCH_ITEMS
        && bytes < BATCH_BYTES
        && let Some(item) = items.next()
    {
        bytes += item.body.len();
        batch.retain(|earlier| earlier.key != item.key || earlier.kind != item.kind);
        batch.push(item);
    }
    (!batch.is_empty()).then_some(batch)
}

fn starts<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let start =
        |stem: &'a str| stem.char_indices().nth(START_LETTERS - 1).map(|(at, letter)| &stem[..at + letter.len_utf8()]);
    Vec::from_iter(texts.into_iter().flat_map(|stems| stems.split(' ')).filter_map(start).collect::<BTreeSet<_>>())
}

impl Session {
    pub(super) fn stem<'a>(&self, items: Vec<&'a SearchItem>) -> ApiResult<Stemmed<'a>> {
        let texts = items.iter().map(|item| item.title.as_str()).chain(items.iter().map(|item| item.body.as_str()));
        let mut titles = self.stemmer()?.stems(texts)?;
        let bodies = titles.split_off(items.len());
        let count = |stems: &String| stems.matches(' ').count() as i64;
        let words = titles.iter().zip(&bodies).map(|(title, body)| count(title) + count(body)).collect();
        let starts = titles.iter().zip(&bodies).map(|(title, body)| starts([title, body]).join(" ")).collect();
        Ok(Stemmed { items, titles, bodies, words, starts })
    }

    pub(super) fn put_stemmed(&self, canvas: &str, stemmed: &Stemmed) -> ApiResult<()> {
        let Stemmed { items, titles, bodies, words, starts } = stemmed;
        self.execute(
            "INSERT INTO search_items AS kept (canvas, kind, key, title, body, title_stems, body_stems, words, starts)
             SELECT $1::text, kind, key, title, body, title_stems, body_stems, words, string_to_array(starts, ' ')
             FROM unnest($2::text[], $3::bytea[], $4::bytea[], $5::bytea[], $6::text[], $7::text[], $8::bigint[], $9::text[])
                 AS items (kind, key, title, body, title_stems, body_stems, words, starts)
             ON CONFLICT (canvas, kind, sha256(key)) DO UPDATE
             SET title = excluded.title, body = excluded.body, title_stems = excluded.title_stems,
                 body_stems = excluded.body_stems, words = excluded.words, starts = excluded.starts
             WHERE kept.title <> excluded.title OR kept.body <> excluded.body",
            &[
                &canvas,
                &Vec::from_iter(items.iter().map(|item| kind_name(item.kind))),
                &Vec::from_iter(items.iter().map(|item| item.key.as_bytes())),
                &Vec::from_iter(items.iter().map(|item| item.title.as_bytes())),
                &Vec::from_iter(items.iter().map(|item| item.body.as_bytes())),
                titles,
                bodies,
                words,
                starts,
            ],
        )?;
        Ok(())
    }

    /// What a match of each phrase is worth, and how many words an item has on average.
    fn weigh(&self, canvas: &str, phrases: &[String]) -> ApiResult<(Vec<f64>, f64)> {
        let select = "SELECT count(*)::float8, coalesce(avg(words), 1)::float8 FROM search_items WHERE canvas = $1";
        let totals = self.query(select, &[&canvas])?;
        let (all, average): (f64, f64) = (totals[0].try_get(0)?, totals[0].try_get(1)?);
        let rarity = |phrase: &String| {
            let count = format!("SELECT count(*)::float8 FROM {MATCHING}");
            let having: f64 = self.value(&count, &[&canvas, &vec![phrase], &starts([phrase])])?.unwrap_or_default();
            Ok(((all - having + 0.5) / (having + 0.5)).ln().max(RARITY_MIN))
        };
        let rarities =
            if phrases.len() == 1 { vec![1.0] } else { phrases.iter().map(rarity).collect::<ApiResult<_>>()? };
        Ok((rarities, average))
    }
}

impl SearchRows for Session {
    fn put_search(&self, canvas: &str, item: &SearchItem) -> ApiResult<()> {
        self.put_stemmed(canvas, &self.stem(vec![item])?)
    }

    fn remove_search(&self, canvas: &str, kind: SearchKind, key: &str) -> ApiResult<()> {
        let delete = "DELETE FROM search_items WHERE canvas = $1 AND kind = $2 AND sha256(key) = sha256($3)";
        self.execute(delete, &[&canvas, &kind_name(kind), &key.as_bytes()]).map(drop)
    }

    fn search_keys(&self, canvas: &str, kind: SearchKind) -> ApiResult<Vec<String>> {
        self.names("SELECT key FROM search_items WHERE canvas = $1 AND kind = $2", &[&canvas, &kind_name(kind)])
    }

    fn search_items(&self, canvas: &str) -> ApiResult<Vec<SearchItem>> {
        let rows =
            self.query("SELECT kind, key, title, body FROM search_items WHERE canvas = $1 ORDER BY id", &[&canvas])?;
        let item = |row: &Row| {
            let kind = kind_named(row.try_get(0)?);
            Ok(SearchItem { kind, key: text(row, 1)?, title: text(row, 2)?, body: text(row, 3)? })
        };
        rows.iter().map(item).collect()
    }

    fn find(
        &self,
        canvas: &str,
        query: &SearchQuery,
        wanted: &dyn Fn(&Found) -> bool,
        count: usize,
    ) -> ApiResult<Vec<Found>> {
        let mut phrases = self.stemmer()?.stems(query.0.iter().map(String::as_str))?;
        phrases.retain(|phrase| !phrase.is_empty());
        if phrases.is_empty() {
            return Ok(Vec::new());
        }
        let select = format!("SELECT id, kind, key, words, {COUNTS} FROM {MATCHING}");
        let rows = self.query(&select, &[&canvas, &phrases, &starts(&phrases)])?;
        let (rarities, average_words) = if rows.len() > 1 { self.weigh(canvas, &phrases)? } else { (Vec::new(), 1.0) };
        let mut ranked = Vec::with_capacity(rows.len());
        for row in &rows {
            let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * row.try_get::<_, i64>(3)? as f64 / average_words;
            let worth =
                |(count, rarity): (f64, &f64)| rarity * (count * (SATURATION + 1.0) / (count + SATURATION * length));
            let score: f64 = row.try_get::<_, Vec<i32>>(4)?.into_iter().map(f64::from).zip(&rarities).map(worth).sum();
            ranked.push((score, Found { row: row.try_get(0)?, kind: kind_named(row.try_get(1)?), key: text(row, 2)? }));
        }
        ranked.sort_by(|(score, found), (other_score, other)| {
            other_score.total_cmp(score).then(other.row.cmp(&found.row))
        });
        Ok(ranked.into_iter().map(|(_, found)| found).filter(wanted).take(count).collect())
    }

    fn snippet(&self, query: &SearchQuery, row: i64) -> ApiResult<String> {
        let rows = self.query("SELECT title, body FROM search_items WHERE id = $1", &[&row])?;
        rows.first().map_or(Ok(String::new()), |row| self.stemmer()?.snippet(query, &text(row, 0)?, &text(row, 1)?))
    }
}
