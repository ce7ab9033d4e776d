//! Finds the few entities that changed among many that did not.

use bevy::ecs::change_detection::ContiguousRef;
use bevy::ecs::query::ArchetypeFilter;
use bevy::prelude::*;

/// The entities that `Changed<C>` would give. It reads a table's ticks as one slice, and skips the whole table if `C`
/// has a summary tick that has not moved.
pub fn changed<C: Component, F: ArchetypeFilter>(query: &Query<(Entity, Ref<C>), F>) -> Vec<Entity> {
    let mut found = Vec::new();
    for (entities, column) in query.contiguous_iter().expect("the components are stored in tables") {
        let (_, ticks) = ContiguousRef::split(column);
        if ticks.summary_tick_is_changed() != Some(false) {
            let flagged = entities.iter().zip(ticks.is_changed_iter());
            found.extend(flagged.filter_map(|(&entity, is_changed)| is_changed.then_some(entity)));
        }
    }
    found
}
