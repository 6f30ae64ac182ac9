//! The tests that go through abbe's public interface, as one program so that it links once.

mod bidirectional;
mod bidirectional_pitfalls;
mod cameras_and_filters;
mod command;
mod conformance;
mod debug_pixel;
mod errors;
mod examples;
mod experiments;
mod extending;
mod importers;
mod light_selection;
mod lights;
mod materials;
mod metropolis;
mod mutations;
mod path_lengths;
mod pitfalls;
mod reproducibility;
mod samplers;
mod spectra;
mod support;
mod warps;
