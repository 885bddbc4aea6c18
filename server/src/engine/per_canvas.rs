use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use local::locked;

use super::CanvasHandle;

/// A value for each canvas, made on first use.
#[derive(Default)]
pub struct PerCanvas<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T: Default> PerCanvas<T> {
    pub fn of(&self, canvas: &CanvasHandle) -> Arc<T> {
        let mut each = locked(&self.0);
        each.get(canvas.code()).cloned().unwrap_or_else(|| each.entry(canvas.code().to_owned()).or_default().clone())
    }
}
