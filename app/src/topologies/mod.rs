//! Topologies: maps of jobs and the systems between them, on the designer's canvas.

mod board;
mod create;
mod dialogs;
mod edit_dialogs;
mod header;
mod health;
mod inspector;
mod lineage;
mod list;
mod page;
mod scene;
mod sheet;
mod tables;

pub use lineage::JobLineage;
pub use list::TopologiesPage;
pub use page::TopologyPage;

pub fn topology_path(id: &str) -> String {
    format!("/topologies/{id}")
}
