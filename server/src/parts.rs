use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// One value of each type, made on first use. It lets a module keep state that the core knows nothing of.
#[derive(Default)]
pub struct Parts(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Parts {
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let part = crate::locked(&self.0).entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        part.downcast().expect("a part is stored under its own type")
    }
}
