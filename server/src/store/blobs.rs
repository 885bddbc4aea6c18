//! Values that are not events, by canvas, kind and key. [`SERVER`] stands for no canvas.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::backend::Tables;
use crate::ApiResult;

pub const SERVER: &str = "";

pub(super) trait BlobRows {
    fn blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<Vec<u8>>>;
    fn put_blob(&self, canvas: &str, kind: &str, key: &str, value: &[u8]) -> ApiResult<()>;
    fn remove_blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<()>;
    fn remove_blobs(&self, canvas: &str, kind: &str) -> ApiResult<()>;
    /// In the order of their bytes.
    fn blob_keys(&self, canvas: &str, kind: &str) -> ApiResult<Vec<String>>;
    /// Those whose key is `first` or after it, in that order.
    fn blobs_from(&self, canvas: &str, kind: &str, first: &str) -> ApiResult<Vec<(String, Vec<u8>)>>;
}

impl dyn Tables + '_ {
    pub(super) fn json<T: DeserializeOwned>(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<T>> {
        Ok(self.blob(canvas, kind, key)?.map(|json| serde_json::from_slice(&json)).transpose()?)
    }

    pub(super) fn put_json(&self, canvas: &str, kind: &str, key: &str, value: &impl Serialize) -> ApiResult<()> {
        self.put_blob(canvas, kind, key, &serde_json::to_vec(value)?)
    }
}

impl Store {
    pub async fn blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<Vec<u8>>> {
        let [canvas, kind, key] = [canvas, kind, key].map(str::to_owned);
        self.read(move |store| store.look(|tables| tables.blob(&canvas, &kind, &key))).await
    }

    pub async fn blob_json<T: DeserializeOwned>(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<T>> {
        Ok(self.blob(canvas, kind, key).await?.map(|json| serde_json::from_slice(&json)).transpose()?)
    }

    /// In the order of their bytes.
    pub async fn blob_keys(&self, canvas: &str, kind: &str) -> ApiResult<Vec<String>> {
        let [canvas, kind] = [canvas, kind].map(str::to_owned);
        self.read(move |store| store.look(|tables| tables.blob_keys(&canvas, &kind))).await
    }

    /// All of a kind, in the order of their keys.
    pub async fn blobs_json<T: DeserializeOwned>(&self, canvas: &str, kind: &str) -> ApiResult<Vec<T>> {
        let [canvas, kind] = [canvas, kind].map(str::to_owned);
        let all = self.read(move |store| store.look(|tables| tables.blobs_from(&canvas, &kind, ""))).await?;
        Ok(all.iter().map(|(_, json)| serde_json::from_slice(json)).collect::<Result<_, _>>()?)
    }

    pub async fn put_blob(&self, canvas: &str, kind: &str, key: &str, value: Vec<u8>) -> ApiResult<()> {
        let [canvas, kind, key] = [canvas, kind, key].map(str::to_owned);
        self.run(move |store| store.write(&canvas, |tables| tables.put_blob(&canvas, &kind, &key, &value))).await
    }

    pub async fn put_blob_json(&self, canvas: &str, kind: &str, key: &str, value: &impl Serialize) -> ApiResult<()> {
        self.put_blob(canvas, kind, key, serde_json::to_vec(value)?).await
    }

    pub async fn remove_blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<()> {
        let [canvas, kind, key] = [canvas, kind, key].map(str::to_owned);
        self.run(move |store| store.write(&canvas, |tables| tables.remove_blob(&canvas, &kind, &key))).await
    }

    /// Stores `value` unless there is one, and gives the one that is kept.
    pub async fn blob_or_put(&self, canvas: &str, kind: &str, key: &str, value: Vec<u8>) -> ApiResult<Vec<u8>> {
        let [canvas, kind, key] = [canvas, kind, key].map(str::to_owned);
        self.run(move |store| {
            store.write(&canvas, |tables| match tables.blob(&canvas, &kind, &key)? {
                Some(kept) => Ok(kept),
                None => tables.put_blob(&canvas, &kind, &key, &value).map(|()| value),
            })
        })
        .await
    }

    /// Stores what `change` makes of a value, if anything, with no other write in between.
    pub async fn update_blob_json<T: Serialize + DeserializeOwned>(
        &self,
        canvas: &str,
        kind: &str,
        key: &str,
        change: impl FnOnce(Option<T>) -> Option<T> + Send + 'static,
    ) -> ApiResult<()> {
        let [canvas, kind, key] = [canvas, kind, key].map(str::to_owned);
        self.run(move |store| {
            store.write(&canvas, |tables| {
                let changed = change(tables.json(&canvas, &kind, &key)?);
                changed.map_or(Ok(()), |value| tables.put_json(&canvas, &kind, &key, &value))
            })
        })
        .await
    }
}
