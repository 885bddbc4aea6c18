//! The board's imports and the server's point down, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

/// From the bottom up.
const LAYERS: [&str; 5] = ["data", "ui", "components", "screens", "shell"];

/// The server's folders, from the bottom up.
const ROOMS: &str = "error store git_cache engine access remotes app http grants documents search hosting diffs \
    forge delivery schedules missions commands sync redaction notify tools transfer team canvases accounts metrics \
    rooms serve";

/// A layer, and a file or a folder directly within it.
type Part = (String, String);

/// The files of a crate that lie at least this deep, by their paths less `.rs`.
fn sources(folder: &str, depth: usize) -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(folder).join("src");
    let files = WalkDir::new(&root).min_depth(depth).into_iter().map(|file| file.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let read = |file: std::path::PathBuf| {
        let name = file.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        (name.replace('\\', "/"), fs::read_to_string(file).unwrap())
    };
    files.map(read).collect()
}

#[test]
fn the_servers_imports_point_down_and_its_state_is_named() {
    let mut sources = sources("server", 1);
    assert_eq!(server_faults(&sources), Vec::<String>::new(), "Hand the lower room what it needs, or move that down.");
    let wrong = "use crate::{ApiResult, App}; use super::super::tools::Call; struct Parts(HashMap<TypeId, u8>);";
    sources.retain(|name, _| name == "lib");
    sources.extend(["engine/bad", "attic/mod"].map(|name| (name.to_owned(), wrong.to_owned())));
    let wanted = [
        "attic/mod is in no folder of ROOMS",
        "engine/bad imports from above, app",
        "engine/bad imports from above, tools",
        "engine/bad keeps values by type",
    ];
    assert_eq!(server_faults(&sources), wanted);
}

fn server_faults(sources: &BTreeMap<String, String>) -> Vec<String> {
    let height = |room: &str| ROOMS.split_whitespace().position(|it| it == room);
    let passed_on = Regex::new(r"(?m)^pub(?:\(crate\))? use ([^;]+);").unwrap();
    let passed_on = passed_on.captures_iter(&sources["lib"]).flat_map(|found| expand(&found[1]));
    let origins: BTreeMap<_, _> = passed_on.map(|path| (path[path.len() - 1].clone(), path[0].clone())).collect();
    let mut faults = Vec::new();
    for (file, source) in sources.iter().filter(|(file, _)| *file != "lib") {
        let module: Vec<&str> = file.trim_end_matches("/mod").split('/').collect();
        let Some(own) = height(module[0]) else {
            faults.push(format!("{file} is in no folder of ROOMS"));
            continue;
        };
        let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
        for path in mentioned(&module, code) {
            let room = origins.get(&path[0]).unwrap_or(&path[0]);
            if height(room).is_none_or(|height| height > own) {
                faults.push(format!("{file} imports from above, {room}"));
            }
        }
        faults.extend(code.contains("TypeId").then(|| format!("{file} keeps values by type")));
    }
    faults
}

#[test]
fn the_boards_imports_point_down() {
    let sources = sources("app", 2);
    assert!(sources.contains_key("data/mod"));
    assert_eq!(faults(&sources), Vec::<String>::new(), "Move what both need into a layer below them.");
}

#[test]
fn each_kind_of_wrong_import_is_found() {
    let sources = [
        ("data/mod", "pub use disk::{Disk, open};"),
        ("data/disk", "fn f() { super::http::get() } // crate::shell::App"),
        ("data/http", "use super::{Disk};"),
        ("ui/page", "use crate::{data, components::{links::href}};"),
        ("screens/plan/row", "use super::super::task::Page;"),
        ("screens/task/mod", "use super::task::Page; use crate::ui::*;"),
    ];
    let found = faults(&sources.map(|(name, source)| (name.to_owned(), source.to_owned())).into());
    let wanted = [
        "screens/plan/row imports another screen, task",
        "ui/page imports from above, components",
        "data/disk is in a circle",
        "data/http is in a circle",
    ];
    assert_eq!(found, wanted);
}

fn faults(sources: &BTreeMap<String, String>) -> Vec<String> {
    let height = |layer: &str| LAYERS.iter().position(|it| *it == layer).expect("a layer");
    // The names that a layer's mod.rs passes on, and the part that each comes from.
    let passed_on = Regex::new(r"(?m)^pub use (?:self::)?([^;]+);").unwrap();
    let mut origins = BTreeMap::new();
    for layer in LAYERS {
        let source = sources.get(&format!("{layer}/mod")).map_or("", String::as_str);
        for path in passed_on.captures_iter(source).flat_map(|found| expand(&found[1])) {
            origins.insert((layer.to_owned(), path[path.len() - 1].clone()), path[0].clone());
        }
    }
    let (mut faults, mut imports) = (Vec::new(), BTreeMap::<Part, BTreeSet<Part>>::new());
    for (file, source) in sources {
        let module: Vec<&str> = file.trim_end_matches("/mod").split('/').collect();
        for path in mentioned(&module, source) {
            let [layer, name, ..] = &path[..] else { continue };
            let part = origins.get(&(layer.clone(), name.clone())).unwrap_or(name);
            match module[..] {
                [own, ..] if height(layer) > height(own) => faults.push(format!("{file} imports from above, {layer}")),
                [own, within, ..] if own == layer && within != part => {
                    if own == "screens" {
                        faults.push(format!("{file} imports another screen, {part}"));
                    }
                    imports.entry((own.into(), within.into())).or_default().insert((layer.clone(), part.clone()));
                }
                _ => {}
            }
        }
    }
    let circling = imports.keys().filter(|part| comes_back(part, &imports));
    faults.extend(circling.map(|(layer, part)| format!("{layer}/{part} is in a circle")));
    faults
}

/// Every path that starts with `crate` or `super`, from the crate's root.
fn mentioned(module: &[&str], source: &str) -> Vec<Vec<String>> {
    static COMMENTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"//.*").unwrap());
    static PATHS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"use ((?:crate|super)::[^;]+);|(?-u:\b)((?:crate|super)(?:::\w+)+)").unwrap());
    let code = COMMENTS.replace_all(source, "");
    let from_root = |path: Vec<String>| {
        let ups = path.iter().take_while(|it| *it == "super").count();
        let (start, rest) =
            if ups == 0 { (&[][..], &path[1..]) } else { (&module[..module.len() - ups], &path[ups..]) };
        start.iter().map(ToString::to_string).chain(rest.iter().cloned()).collect()
    };
    let trees = PATHS.captures_iter(&code).filter_map(|found| found.get(1).or(found.get(2)));
    trees.flat_map(|tree| expand(tree.as_str())).map(from_root).collect()
}

/// The paths of a `use` tree: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn expand(tree: &str) -> Vec<Vec<String>> {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w*]+|[{},]").unwrap());
    let (mut paths, mut path, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    for token in TOKENS.find_iter(&format!("{tree},")) {
        match token.as_str() {
            "{" => groups.push(path.len()),
            end @ ("," | "}") => {
                if path.len() > groups.last().copied().unwrap_or(0) {
                    paths.push(path.clone());
                }
                if end == "}" {
                    groups.pop();
                }
                path.truncate(groups.last().copied().unwrap_or(0));
            }
            name => path.push(name.to_owned()),
        }
    }
    paths
}

fn comes_back(start: &Part, imports: &BTreeMap<Part, BTreeSet<Part>>) -> bool {
    let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(part) = next.pop() {
        next.extend(imports.get(part).into_iter().flatten().filter(|imported| reached.insert(*imported)));
    }
    reached.contains(start)
}
