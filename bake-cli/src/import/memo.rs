//! Results that are worked out once and shared, by whichever thread first needs them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::error::Checked;

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<Checked<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Checked<V>) -> Checked<V> {
        // The map is not held while a value is made, so other keys do not wait.
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
