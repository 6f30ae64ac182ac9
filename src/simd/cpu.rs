//! What this build needs from the CPU, and what it leaves unused.

/// The vector instructions that this build uses.
pub const INSTRUCTION_SET: &str = cfg_select! {
    target_feature = "avx512f" => { "avx512" }
    target_feature = "avx2" => { "avx2" }
    _ => { "portable" }
};

/// Each feature's name, whether the build uses it, and whether the CPU has it.
fn features() -> Vec<(&'static str, bool, bool)> {
    cfg_select! {
        target_arch = "x86_64" => {
            // `is_x86_feature_detected!` answers true, unasked, for whatever the build assumes.
            use std::arch::x86_64::{__cpuid, __cpuid_count};
            let extended = if __cpuid(0).eax >= 7 { __cpuid_count(7, 0).ebx } else { 0 };
            vec![
                ("AVX2", cfg!(target_feature = "avx2"), extended >> 5 & 1 == 1),
                ("AVX-512", cfg!(target_feature = "avx512f"), extended >> 16 & 1 == 1),
            ]
        }
        _ => { Vec::new() }
    }
}

/// An instruction set that this build needs and the CPU lacks.
pub fn missing_cpu_feature() -> Option<&'static str> {
    features().into_iter().find_map(|(name, used, present)| (used && !present).then_some(name))
}

/// The best instruction set of this CPU, if the build uses none of them.
pub fn unused_cpu_feature() -> Option<&'static str> {
    let best = features().into_iter().rev().find_map(|(name, _, present)| present.then_some(name));
    best.filter(|_| INSTRUCTION_SET == "portable")
}
