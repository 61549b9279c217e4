//! Stages that steer a run, and change no record.

mod delay;
mod finisher;
mod to_error;
mod to_event;

pub use delay::Delay;
pub use finisher::PipelineFinisher;
pub use to_error::ToError;
pub use to_event::ToEvent;
