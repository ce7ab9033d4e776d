//! Finds the few entities that changed among many that did not.

use bevy::ecs::change_detection::ContiguousRef;
use bevy::ecs::query::ArchetypeFilter;
use bevy::prelude::*;

/// The entities that `Changed<C>` would give. It reads a table's ticks as one slice, and skips the whole table if `C`
/// has a summary tick that has not moved.
pub fn changed<C: Component, F: ArchetypeFilter>(query: &Query<(Entity, Ref<C>), F>) -> Vec<Entity> {
    // A game that disables entities with a sparse component gives every query a sparse filter.
    let Ok(tables) = query.contiguous_iter() else {
        return query.iter().filter(|(_, value)| value.is_changed()).map(|(entity, _)| entity).collect();
    };
    let mut found = Vec::new();
    for (entities, column) in tables {
        let (_, ticks) = ContiguousRef::split(column);
        if ticks.summary_tick_is_changed() != Some(false) {
            let flagged = entities.iter().zip(ticks.is_changed_iter());
            found.extend(flagged.filter_map(|(&entity, is_changed)| is_changed.then_some(entity)));
        }
    }
    found
}

#[test]
fn changes_are_found_with_and_without_a_sparse_disabling_component() {
    #[derive(Component)]
    #[component(summary_tick)]
    struct Height(u8);

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Asleep;

    for has_sparse_filter in [false, true] {
        let mut world = World::new();
        if has_sparse_filter {
            world.register_disabling_component::<Asleep>();
        }
        let find = world.register_system(|query: Query<(Entity, Ref<Height>)>| changed(&query));
        let entities = [0, 1].map(|height| world.spawn(Height(height)).id());
        assert_eq!(world.run_system(find).unwrap(), entities);
        assert!(world.run_system(find).unwrap().is_empty());
        world.get_mut::<Height>(entities[1]).unwrap().0 += 1;
        assert_eq!(world.run_system(find).unwrap(), [entities[1]]);
    }
}
