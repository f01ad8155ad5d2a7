//! Chooses the instruction set at run time, one kernel at a time.

use super::Real;

/// The instructions that kernels use. Results never depend on it.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    #[cfg(not(target_arch = "x86_64"))]
    Native(fearless_simd::Level),
}

impl Level {
    /// The levels that this processor has, best first.
    #[cfg(target_arch = "x86_64")]
    pub fn available() -> Vec<Self> {
        let best = fearless_simd::Level::new();
        let levels =
            [best.as_avx512().map(Self::Avx512), best.as_avx2().map(Self::Avx2), best.as_sse2().map(Self::Sse2)];
        levels.into_iter().flatten().collect()
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn available() -> Vec<Self> {
        vec![Self::Native(fearless_simd::Level::new())]
    }

    /// The level that `GRADSWEEP_SIMD` names, or else the best.
    pub fn from_environment() -> Result<Self, String> {
        let levels = Self::available();
        match std::env::var("GRADSWEEP_SIMD").unwrap_or_default().as_str() {
            "" => Ok(levels[0]),
            "baseline" => Ok(levels[levels.len() - 1]),
            wanted => levels.iter().copied().find(|level| level.name() == wanted).ok_or_else(|| {
                let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
                format!("GRADSWEEP_SIMD is `{wanted}`, but this processor has: {}", names.join(", "))
            }),
        }
    }

    pub fn name(self) -> &'static str {
        match self.register_bytes() {
            64 => "avx512",
            32 => "avx2",
            _ => "baseline",
        }
    }

    #[inline]
    pub fn register_bytes(self) -> usize {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => 64,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 32,
            #[cfg(target_arch = "x86_64")]
            Self::Sse2(_) => 16,
            #[cfg(not(target_arch = "x86_64"))]
            Self::Native(level) => fearless_simd::dispatch!(level, simd => register_bytes_of(simd)),
        }
    }

    /// How many `T` fill a register.
    #[inline]
    pub fn width<T: Real>(self) -> usize {
        self.register_bytes() / size_of::<T>()
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn register_bytes_of<S: fearless_simd::Simd>(_: S) -> usize {
    super::Vector::<f32, S, 1>::REGISTER_BYTES
}

/// Compiles `$body` for each level and runs the one for `$level`, with `$simd` as its token. `$wide` is how many
/// registers that level takes for each value of a long formula.
#[cfg(target_arch = "x86_64")]
macro_rules! with_token {
    ($level:expr, $simd:ident $(, $wide:ident)? => $body:expr) => {
        match $level {
            $crate::math::Level::Avx512($simd) => {
                $(const $wide: usize = 4;)?
                $body
            }
            $crate::math::Level::Avx2($simd) => {
                $(const $wide: usize = 4;)?
                $body
            }
            $crate::math::Level::Sse2($simd) => {
                $(const $wide: usize = 1;)?
                $body
            }
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! with_token {
    ($level:expr, $simd:ident $(, $wide:ident)? => $body:expr) => {{
        $(const $wide: usize = 4;)?
        let $crate::math::Level::Native(level) = $level;
        fearless_simd::dispatch!(level, $simd => $body)
    }};
}

/// Like `with_token`, with the level's instructions switched on in `$body` and in all that is inlined into it.
macro_rules! with_simd {
    ($level:expr, $simd:ident $(, $wide:ident)? => $body:expr) => {
        $crate::math::with_token!($level, $simd $(, $wide)? => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body))
    };
}

/// Runs `$body` with `$zero` as one register of `$real`.
macro_rules! with_vector {
    ($level:expr, $zero:ident: $real:ty => $body:expr) => {
        $crate::math::with_simd!($level, simd => {
            let $zero = $crate::math::Vector::<$real, _, 1>::zero(simd);
            $body
        })
    };
}

/// Runs `$body` with `$zero` as several registers, for loops over `Tensor::flat`.
macro_rules! with_wide {
    ($level:expr, $zero:ident: $real:ty => $body:expr) => {
        $crate::math::with_simd!($level, simd, WIDE => {
            let $zero = $crate::math::Vector::<$real, _, WIDE>::zero(simd);
            $body
        })
    };
}

pub(crate) use {with_simd, with_token, with_vector, with_wide};
