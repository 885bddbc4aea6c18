//! From what was dropped or picked to the body of a request. The bytes stay with the browser.

use js_sys::{Array, Function, Promise, Reflect};
use shared::api::{EXPORT_BYTES, ImportRequest};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DataTransfer, File, FileList};

/// As deep as `backlog/archive/tasks/NAME.md`. Below that, someone dropped more than a backlog.
const DEPTH_MAX: usize = 4;
const UNREADABLE: &str = "The browser could not read that. Choose it with a button instead.";

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub folder: bool,
    pub body: Blob,
}

pub fn picked(list: Option<FileList>) -> Result<Upload, String> {
    let named = |file: File| {
        let path = field(&file, "webkitRelativePath").as_string().filter(|path| !path.is_empty());
        (path.unwrap_or_else(|| file.name()), file)
    };
    upload(list.iter().flat_map(|list| (0..list.length()).filter_map(|at| list.get(at))).map(named).collect())
}

/// A drop can only be looked into while its event lasts, so that part is not left to the future.
pub fn dropped(transfer: &DataTransfer) -> impl Future<Output = Result<Upload, String>> + use<> {
    let items = Array::from(&field(transfer, "items"));
    let mut entries: Vec<_> = items.iter().filter_map(|item| call(&item, "webkitGetAsEntry", &[]).ok()).collect();
    entries.retain(|entry| entry.is_object() && field(entry, "isDirectory").is_truthy());
    let plain = picked(transfer.files());
    async move { if entries.is_empty() { plain } else { upload(walk(entries).await.map_err(|_| UNREADABLE)?) } }
}

fn upload(mut files: Vec<(String, File)>) -> Result<Upload, String> {
    let folder = files.len() > 1 || files.iter().any(|(path, _)| path.contains('/'));
    files.retain(|(path, _)| !folder || !path.split('/').skip(1).any(|part| part.starts_with('.')));
    let (first, _) = files.first().ok_or("Drop one file, or a Backlog.md folder with `tasks` in it.")?;
    let name = first.split('/').next().unwrap_or_default().to_owned();
    // The server names the files that it does not read.
    let is_sent = |path: &str| files.len() == 1 || ImportRequest::reads(path);
    let size = |(path, file): &(String, File)| (path.clone(), if is_sent(path) { file.size() as usize } else { 0 });
    let listing = folder.then(|| JsValue::from(ImportRequest::listing(&files.iter().map(size).collect::<Vec<_>>())));
    let sent = files.iter().filter(|(path, _)| is_sent(path)).map(|(_, file)| JsValue::from(file));
    let parts: Array = listing.into_iter().chain(sent).collect();
    let body = Blob::new_with_blob_sequence(&parts).map_err(|_| UNREADABLE)?;
    if body.size() > EXPORT_BYTES as f64 {
        return Err("That is too large to import. Split it into parts.".into());
    }
    Ok(Upload { name, folder, body })
}

async fn walk(mut entries: Vec<JsValue>) -> Result<Vec<(String, File)>, JsValue> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        let path = field(&entry, "fullPath").as_string().unwrap_or_default().trim_start_matches('/').to_owned();
        if field(&entry, "isFile").is_truthy() {
            files.push((path, answer(&entry, "file").await?.unchecked_into()));
        } else if path.split('/').count() < DEPTH_MAX {
            // A reader hands over a hundred entries at a time.
            let reader = call(&entry, "createReader", &[])?;
            while let batch = Array::from(&answer(&reader, "readEntries").await?)
                && batch.length() > 0
            {
                entries.extend(batch);
            }
        }
    }
    Ok(files)
}

fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn call(object: &JsValue, method: &str, arguments: &[JsValue]) -> Result<JsValue, JsValue> {
    field(object, method).dyn_into::<Function>()?.apply(object, &arguments.iter().collect::<Array>())
}

/// Awaits a method that takes a callback for its result and one for its failure.
async fn answer(object: &JsValue, method: &str) -> Result<JsValue, JsValue> {
    let mut start = |resolve: Function, reject: Function| {
        if let Err(error) = call(object, method, &[resolve.into(), reject.clone().into()]) {
            let _ = reject.call1(&JsValue::NULL, &error);
        }
    };
    JsFuture::from(Promise::new(&mut start)).await
}
