//! The arithmetic that formulas are written in: only operations that IEEE 754 defines exactly.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{Simd, SimdFloatElement};

const IS_X86: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + Send + Sync + 'static {
    const IS_DOUBLE: bool;
    const MANTISSA_BITS: u32;
    const SMALLEST_NORMAL: f64;
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn fused(self, factor: Self, addend: Self) -> Self;
}

macro_rules! real {
    ($float:ty) => {
        impl Real for $float {
            const IS_DOUBLE: bool = size_of::<$float>() == 8;
            const MANTISSA_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const SMALLEST_NORMAL: f64 = <$float>::MIN_POSITIVE as f64;
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
        }
    };
}
real!(f32);
real!(f64);

/// Some numbers that are computed side by side and never mix.
///
/// Constructors take `self` because a value is the proof that the processor has its instructions.
pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Real: Real;
    const LEN: usize;

    fn splat(self, value: Self::Real) -> Self;
    /// The first `LEN` values.
    fn load(self, values: &[Self::Real]) -> Self;
    fn store(self, values: &mut [Self::Real]);
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// `yes` where `self < limit`, else `no`; so `no` where either is NaN.
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self;

    #[inline(always)]
    fn len(self) -> usize {
        Self::LEN
    }

    /// As `load(&values[at..])`, with one test of the bounds in place of two.
    #[inline(always)]
    fn load_at(self, values: &[Self::Real], at: usize) -> Self {
        assert!(at < values.len().saturating_sub(Self::LEN - 1));
        // SAFETY: just asserted.
        self.load(unsafe { values.get_unchecked(at..at + Self::LEN) })
    }

    #[inline(always)]
    fn store_at(self, values: &mut [Self::Real], at: usize) {
        assert!(at < values.len().saturating_sub(Self::LEN - 1));
        // SAFETY: just asserted.
        self.store(unsafe { values.get_unchecked_mut(at..at + Self::LEN) });
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        self.splat(Self::Real::from_f64(value))
    }

    /// Keeps a NaN in `self`, and the sign of a zero.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        self.if_below(low, low, self)
    }

    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        high.if_below(self, high, self)
    }

    /// Keeps 0 and NaN.
    #[inline(always)]
    fn sign(self) -> Self {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        self.if_below(zero, -one, zero.if_below(self, one, self))
    }
}

/// Lanes that fill whole registers, with the further operations that elementary functions need.
pub trait Registers: Lanes {
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// Moves the mantissa's lowest bits into the exponent field.
    fn mantissa_to_exponent(self) -> Self;
    /// The biased exponent of a positive number.
    fn exponent_field(self) -> Self;

    /// 0 for a subnormal number. A decaying average would stick among those, where arithmetic is slow.
    #[inline(always)]
    fn flushed(self) -> Self {
        self.abs().if_below(self.constant(Self::Real::SMALLEST_NORMAL), self.constant(0.0), self)
    }
}

/// One lane, for the sums across the units of a network that trains alone.
#[derive(Clone, Copy)]
pub struct Scalar<T>(pub T);

impl<T: Real> Lanes for Scalar<T> {
    type Real = T;
    const LEN: usize = 1;

    #[inline(always)]
    fn splat(self, value: T) -> Self {
        Self(value)
    }
    #[inline(always)]
    fn load(self, values: &[T]) -> Self {
        Self(values[0])
    }
    #[inline(always)]
    fn store(self, values: &mut [T]) {
        values[0] = self.0;
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0.fused(factor.0, addend.0))
    }
    #[inline(always)]
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        if self.0 < limit.0 { yes } else { no }
    }
}

/// `N` registers that take each step of a formula together, which hides the steps' latency.
#[derive(Clone, Copy)]
pub struct Vector<T: Real, S: Simd, const N: usize>([T::Native<S>; N]);

/// A loop and no closure, which would not inherit the caller's target features unless inlined.
macro_rules! each_register {
    ($like:expr, $index:ident => $value:expr) => {{
        let mut registers = $like.0;
        for $index in 0..N {
            registers[$index] = $value;
        }
        Vector(registers)
    }};
}

impl<T: Real, S: Simd, const N: usize> Vector<T, S, N> {
    const WIDTH: usize = <T::Native<S> as SimdBase<S>>::LEN;
    pub const REGISTER_BYTES: usize = Self::WIDTH * size_of::<T>();
    /// SSE2 has no fused multiply-add. Its emulation is too long to inline or to be worth tiling.
    pub const IS_EMULATED: bool = IS_X86 && Self::REGISTER_BYTES == 16;
    /// AVX2 has 16 registers, where AVX-512 and NEON have 32.
    pub const IS_AVX2: bool = IS_X86 && Self::REGISTER_BYTES == 32;

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self([T::Native::<S>::splat(simd, T::default()); N])
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        let mut finite = self.0[0].is_finite();
        for i in 1..N {
            finite &= self.0[i].is_finite();
        }
        finite.all_true()
    }

    /// Like `load`.
    ///
    /// # Safety
    /// `values` must be valid for `LEN` values.
    #[inline(always)]
    pub unsafe fn read(self, values: *const T) -> Self {
        // SAFETY: a valid pointer is not null. Unless told so, the compiler tests that in the innermost loops.
        unsafe {
            std::hint::assert_unchecked(!values.is_null());
            self.load(std::slice::from_raw_parts(values, Self::LEN))
        }
    }

    /// Like `store`.
    ///
    /// # Safety
    /// As for `read`.
    #[inline(always)]
    pub unsafe fn write(self, values: *mut T) {
        // SAFETY: as in `read`.
        unsafe {
            std::hint::assert_unchecked(!values.is_null());
            self.store(std::slice::from_raw_parts_mut(values, Self::LEN));
        }
    }

    /// As `if_below`, in one instruction, for a result that does not go back to where `yes` or `no` came from.
    #[inline(always)]
    pub fn blend_below(self, limit: Self, yes: Self, no: Self) -> Self {
        each_register!(self, i => self.0[i].simd_lt(limit.0[i]).select(yes.0[i], no.0[i]))
    }

    /// A bit for each lane of the first register that is not zero.
    #[inline(always)]
    pub fn nonzeros(self) -> u64 {
        self.0[0].simd_ne(T::default()).to_bitmask()
    }

    /// Alternates the lanes of both: their first halves, then their second halves.
    #[inline(always)]
    pub fn interleave(mut self, mut other: Self) -> (Self, Self) {
        for i in 0..N {
            (self.0[i], other.0[i]) = self.0[i].interleave(other.0[i]);
        }
        (self, other)
    }
}

impl<T: Real, S: Simd, const N: usize> Registers for Vector<T, S, N> {
    #[inline(always)]
    fn sqrt(self) -> Self {
        each_register!(self, i => self.0[i].sqrt())
    }

    #[inline(always)]
    fn abs(self) -> Self {
        each_register!(self, i => self.0[i].abs())
    }

    #[inline(always)]
    fn mantissa_to_exponent(self) -> Self {
        each_register!(self, i => SimdFloat::from_bits(self.0[i].to_bits() << T::MANTISSA_BITS))
    }

    #[inline(always)]
    fn exponent_field(self) -> Self {
        let unit = self.constant((1u64 << T::MANTISSA_BITS) as f64);
        each_register!(self, i => SimdFloat::from_bits((self.0[i].to_bits() >> T::MANTISSA_BITS) | unit.0[i].to_bits()))
            - unit
    }
}

#[inline(never)]
fn emulated_mul_add<S: Simd, F: SimdFloat<S>>(value: F, factor: F, addend: F) -> F {
    value.mul_add_precise(factor, addend)
}

/// The compiler turns a plain select that is stored in place into a masked store, which is very slow on Zen 2 and 3.
/// It does not see through this one, which is also a single instruction where one side is zero.
#[inline(always)]
fn select_by_bits<S: Simd, F: SimdFloat<S>>(mask: F::Mask, yes: F, no: F) -> F {
    let mut bytes = [0; 64];
    let bytes = &mut bytes[..F::ByteVector::LEN];
    mask.to_vector().to_bytes().store_slice(bytes);
    let mask: F::Bits = F::ByteVector::from_slice(yes.token(), bytes).bitcast();
    F::from_bits((mask & yes.to_bits()) | (!mask & no.to_bits()))
}

impl<T: Real, S: Simd, const N: usize> Lanes for Vector<T, S, N> {
    type Real = T;
    const LEN: usize = N * Self::WIDTH;

    #[inline(always)]
    fn splat(self, value: T) -> Self {
        Self([T::Native::<S>::splat(self.0[0].token(), value); N])
    }
    #[inline(always)]
    fn load(self, values: &[T]) -> Self {
        let (simd, values) = (self.0[0].token(), &values[..Self::LEN]);
        each_register!(self, i => SimdBase::from_slice(simd, &values[i * Self::WIDTH..][..Self::WIDTH]))
    }
    #[inline(always)]
    fn store(self, values: &mut [T]) {
        let values = &mut values[..Self::LEN];
        for i in 0..N {
            self.0[i].store_slice(&mut values[i * Self::WIDTH..][..Self::WIDTH]);
        }
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        if Self::IS_EMULATED {
            each_register!(self, i => emulated_mul_add::<S, _>(self.0[i], factor.0[i], addend.0[i]))
        } else {
            each_register!(self, i => self.0[i].mul_add_precise(factor.0[i], addend.0[i]))
        }
    }
    #[inline(always)]
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        if Self::IS_AVX2 {
            each_register!(self, i => select_by_bits(self.0[i].simd_lt(limit.0[i]), yes.0[i], no.0[i]))
        } else {
            self.blend_below(limit, yes, no)
        }
    }
    // x86's maximum and minimum give their second operand unless the first is beyond it. Arm's differ.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        if IS_X86 { each_register!(self, i => low.0[i].max(self.0[i])) } else { self.if_below(low, low, self) }
    }
    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        if IS_X86 { each_register!(self, i => high.0[i].min(self.0[i])) } else { high.if_below(self, high, self) }
    }
}

macro_rules! operator {
    ($name:ident, $method:ident $(, $other:ident)?) => {
        impl<T: Real> $name for Scalar<T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?))
            }
        }
        impl<T: Real, S: Simd, const N: usize> $name for Vector<T, S, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                each_register!(self, i => self.0[i].$method($($other.0[i])?))
            }
        }
    };
}
operator!(Add, add, other);
operator!(Sub, sub, other);
operator!(Mul, mul, other);
operator!(Div, div, other);
operator!(Neg, neg);
