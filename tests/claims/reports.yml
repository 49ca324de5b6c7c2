# Reports on `tinycalc.py`, all of its release 1.0. The answers are constructed.
# Without `answers`, a report is reproduced on 1.1, has changed on 1.5, and is fixed on 2.0.
# After a change to a script here, or to what a trial records, run `python -m tests.claims.record`.

instead-of:
  title: mean is off by one
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    It prints `5.0` instead of `4.0`.

wish-first:
  title: Wrong average
  body: |
    The average of 2, 4 and 6 is 4.0.
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    This gives 5.0.

what-i-want:
  title: mean is too large
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    What I want:
    ```
    4.0
    ```
    What I get:
    ```
    5.0
    ```

headings:
  title: mean returns the wrong number
  body: |
    ### Steps
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    ### Actual results
    ```
    5.0
    ```
    ### Expected results
    ```
    4.0
    ```

arrow-comment:
  title: mean result
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))  # -> 5.0 (correct: 4.0)
    ```

no-wish:
  title: mean looks wrong
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    ```
    5.0
    ```
    That cannot be right.

transcript:
  title: mean disagrees with statistics.mean
  body: |
    ```pycon
    >>> import statistics, tinycalc as tc
    >>> statistics.mean([2.0, 4.0, 6.0])
    4.0
    >>> tc.mean([2, 4, 6])
    5.0
    ```
    The two should be the same.

aside-crash:
  title: mean is off by one
  body: |
    Found while looking into the segfault in #12.
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    I get 5.0, and it should be 4.0.

aside-gpu:
  title: mean is off by one
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    I get 5.0, and it should be 4.0. I haven't tried it on a GPU.

sanity-assert:
  title: mean is not the average
  answers: {1.0 1.1: unchanged, 1.0 1.5: output-changed, 1.0 2.0: output-changed}
  body: |
    ```python
    import tinycalc as tc
    data = [2, 4, 6]
    assert len(data) == 3
    print(tc.mean(data))
    ```
    The result is too high.

sanity-true:
  title: mean is not the average
  answers: {1.0 1.1: unchanged, 1.0 1.5: output-changed, 1.0 2.0: output-changed}
  body: |
    ```python
    import tinycalc as tc
    result = tc.mean([2, 4, 6])
    print(isinstance(result, float))
    print(result)
    ```
    The result is too high.

asserts-the-bug:
  title: mean is off by one
  answers: {1.0 1.1: unchanged, 1.0 1.5: output-changed, 1.0 2.0: output-changed}
  body: |
    ```python
    import tinycalc as tc
    y = tc.mean([2, 4, 6])
    assert y != 4  # passes, but the mean is 4
    ```
    The assert passes, which shows the bug.

raise-under-if:
  title: mean is off
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    y = tc.mean([2, 4, 6])
    if y != 4:
        raise RuntimeError(f'bad mean {y}')
    ```

exit-under-if:
  title: mean is off
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    import sys
    if tc.mean([2, 4, 6]) != 4:
        print('mismatch')
        sys.exit(1)
    ```
    The result is wrong, so this exits with 1.

dtype:
  title: total has the wrong dtype
  body: |
    ```python
    import tinycalc as tc
    print(tc.total([1, 2]))
    ```
    It prints `Tensor(3, dtype=int32)`, expected `Tensor(3, dtype=int64)`.

signed-zero:
  title: negate loses the sign of zero
  body: |
    ```python
    import tinycalc as tc
    print(tc.negate(0.0))
    ```
    It prints `0.0` instead of `-0.0`.

last-digits:
  title: power is wrong for large results
  body: |
    ```python
    import tinycalc as tc
    print(tc.power(3, 39))
    ```
    It prints `4052555153018976256` instead of `4052555153018976267`.

half-mended:
  title: bounds gives numbers that are not in the list
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    low, high = tc.bounds([2, 4, 6])
    print(low)
    print(high)
    ```
    Output:
    ```
    0
    9
    ```
    Expected:
    ```
    2
    6
    ```

string-with-hash:
  title: slug cuts the text
  body: |
    ```python
    import tinycalc as tc
    print(tc.slug('left#right'))
    ```
    It prints `left` instead of `left#right`.

time-label:
  title: duration is a minute too long
  body: |
    ```python
    import tinycalc as tc
    print('elapsed:', tc.duration(10, 25))
    ```
    Output:
    ```
    elapsed: 75
    ```
    Expected:
    ```
    elapsed: 15
    ```

assert-device:
  title: device_of is wrong
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    assert tc.device_of(tc.total([1])) == 'cpu'
    ```
    The assert fails.

traceback:
  title: parse fails on an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ```
    Traceback (most recent call last):
      File "a.py", line 2, in <module>
        tc.parse("1e3")
    ValueError: cannot read the exponent of '1e3'
    ```

should-raise-no-error:
  title: parse and exponents
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    This should raise no error. It raises `ValueError: cannot read the exponent of '1e3'`.

missing-error:
  title: root accepts a negative number
  body: |
    ```python
    import tinycalc as tc
    print(tc.root(-1))
    ```
    It prints 0.0. It should raise a ValueError.

warning:
  title: scale warns for no reason
  body: |
    ```python
    import tinycalc as tc
    tc.scale([1, 2], 2)
    ```
    ```
    RuntimeWarning: factor was cast to a narrower type
    ```

key-order:
  title: scores has the wrong recall
  body: |
    ```python
    import tinycalc as tc
    print(tc.scores([1, 1]))
    ```
    ### Actual
    ```
    {'precision': 1.0, 'recall': 0.0}
    ```
    ### Expected
    ```
    {'precision': 1.0, 'recall': 1.0}
    ```

random-part:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    import random
    print(random.random(), tc.mean([2, 4, 6]))
    ```
    ```
    0.7312088514 5.0
    ```
    The second number should be 4.0.

handled-error:
  title: mean is off
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    class Lazy:
        def __getattr__(self, name):
            return getattr(tc, name)

    hasattr(Lazy(), 'median')
    assert tc.mean([2, 4, 6]) == 4
    ```
    The assert fails.

crashes-my-training:
  title: mean crashes my training
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    It has the wrong value, which crashes my training later on:
    ```
    5.0
    ```
    My calculator has:
    ```
    4.0
    ```

a-comma:
  title: shape of one number is no tuple
  body: |
    ```python
    import tinycalc as tc
    print(tc.shape(3))
    ```
    It prints `(3)` instead of `(3,)`.

one-name:
  title: unit is wrong
  body: |
    ```python
    import tinycalc as tc
    print(tc.unit('speed'))
    ```
    Output:
    ```
    speed in metres per hour
    ```
    Expected:
    ```
    speed in metres per second
    ```

precision:
  title: third loses precision
  body: |
    ```python
    import tinycalc as tc
    print(tc.third(1))
    ```
    It prints `0.33333334` instead of `0.3333333333333333`.

docstring:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    """
    Output:
    5.0
    Expected:
    4.0
    """
    print(tc.mean([2, 4, 6]))
    ```

comments-below:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    # got: 5.0
    # expected: 4.0
    ```

comment-on-assignment:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    y = tc.mean([2, 4, 6])  # 5.0, should be 4.0
    ```

german:
  title: Mittelwert stimmt nicht
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    Ich bekomme `5.0`, richtig wäre aber `4.0`.

chinese:
  title: 平均值不对
  body: |
    应该是:
    ```
    4.0
    ```
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    实际输出:
    ```
    5.0
    ```

only-the-wish:
  title: mean is off
  answers: {1.0 1.1: unchanged, 1.0 1.5: output-changed, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    It should print `4.0`.

healthy-part:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    print('count', len([2, 4, 6]))
    print('mean', tc.mean([2, 4, 6]))
    ```
    ```
    count 3
    mean 5.0
    ```
    The mean should be 4.0.

only-the-healthy-part:
  title: mean is off
  answers: {1.0 1.1: no-anchor}
  body: |
    ```python
    import tinycalc as tc
    print('count', len([2, 4, 6]))
    print('mean', tc.mean([2, 4, 6]))
    ```
    ```
    count 3
    mean 17.0
    ```

one-of-two-mended:
  title: mean and crop are wrong
  answers: {1.0 1.1: reproduced, 1.0 2.0: reproduced}
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    print(tc.window(3) + 10)
    ```
    Output:
    ```
    5.0
    13
    ```
    Expected:
    ```
    4.0
    12
    ```

exits-with-0-on-the-bug:
  title: mean is off
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    import sys
    if tc.mean([2, 4, 6]) != 4:
        print('bug')
        sys.exit(0)
    print('fine')
    sys.exit(1)
    ```

exits-with-0-when-mended:
  title: mean is off
  answers: {1.0 2.0: no-anchor, 2.0: no-anchor}
  body: |
    ```python
    import sys, tinycalc as tc
    if tc.mean([2, 4, 6]) == 4:
        sys.exit(0)
    sys.exit(1)
    ```

assert-states-the-bug:
  title: mean is off
  answers: {1.0 1.1: unchanged, 1.0 2.0: output-changed, 2.0: no-anchor}
  body: |
    ```python
    import tinycalc as tc
    assert tc.mean([2, 4, 6]) == 5.0
    ```
    This passes, though the mean is 4.0.

wished-error:
  title: root accepts a negative number
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed, 2.0: other-error}
  body: |
    ```python
    import tinycalc as tc
    print(tc.root(-1))
    ```
    It gives `0.0`. I expected:
    ```
    ValueError: negative input
    ```

error-in-a-try:
  title: parse fails
  body: |
    ```python
    import tinycalc as tc
    try:
        tc.parse('1e3')
    except Exception as error:
        print('failed:', error)
    ```
    ```
    failed: cannot read the exponent of '1e3'
    ```

crash:
  title: reshape segfaults
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed, 2.0: no-anchor}
  body: |
    ```python
    import tinycalc as tc
    tc.reshape(-1)
    ```

crash-and-a-gpu-in-passing:
  title: reshape segfaults
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}
  body: |
    My machine has a GPU, but this is on the CPU.
    ```python
    import tinycalc as tc
    tc.reshape(-1)
    ```

crash-not-seen:
  title: window segfaults
  answers: {1.0 2.0: not-reproduced, 1.1 2.0: no-anchor}
  body: |
    ```python
    import tinycalc as tc
    tc.window(1)
    ```

crash-not-seen-on-a-gpu:
  title: window segfaults on the GPU
  answers: {1.0 2.0: needs-gpu}
  body: |
    ```python
    import tinycalc as tc
    tc.window(1)
    ```

second-call:
  title: Segfault on bad input
  answers: {1.0 2.0: reproduced}
  body: |
    ```python
    import tinycalc as tc
    tc.reshape(-1)
    tc.pool(0)
    ```

second-call-cut-off:
  title: Segfault on bad input
  answers: {1.0 2.0: more-to-check}
  body: |
    ```python
    import tinycalc as tc
    def main():
        tc.reshape(-1)
        tc.pool(0)
    main()
    ```

list-of-cases:
  title: Segfault on bad input
  answers: {1.0 2.0: more-to-check}
  body: |
    ```python
    import tinycalc as tc
    for call in (tc.reshape, tc.pool):
        call(-1)
    ```

commented-out:
  title: pool segfaults
  answers: {1.0 2.0: call-not-reached}
  body: |
    It segfaults once the last line is uncommented.
    ```python
    import tinycalc as tc
    tc.window(0)
    # tc.pool(0)
    ```

crash-then-wrong-value:
  title: crop segfaults or gives 7
  answers: {1.0 2.0: reproduced}
  body: |
    It segfaults, and when it does not it prints `7` instead of `3`.
    ```python
    import tinycalc as tc
    print(tc.crop(3))
    ```

garbage-in-the-error:
  title: gather segfaults
  answers: {1.0 2.0: output-changed}
  body: |
    ```python
    import tinycalc as tc
    tc.gather(99)
    ```

refused-a-line-earlier:
  title: smooth segfaults with a window of size -3
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}
  body: |
    ```python
    import tinycalc as tc
    size = tc.window(-3)
    tc.smooth(size)
    ```

check-put-off:
  title: A chain refuses abs
  answers: {1.0 1.1: reproduced, 1.0 2.0: never-used}
  body: |
    It raises `TypeError: every step of a chain must have an inverse`.
    ```python
    import tinycalc as tc
    tc.make_chain(abs)
    ```

check-put-off-and-other-work:
  title: A chain refuses abs
  answers: {1.0 2.0: never-used}
  body: |
    It raises `TypeError: every step of a chain must have an inverse`.
    ```python
    import tinycalc as tc
    chain = tc.Chain([abs])
    print(chain.steps)
    tc.mean([1])
    ```

check-put-off-and-used:
  title: A chain refuses abs
  answers: {1.0 2.0: output-changed}
  body: |
    It raises `TypeError: every step of a chain must have an inverse`.
    ```python
    import tinycalc as tc
    chain = tc.Chain([abs])
    chain.run()
    ```

check-dropped-and-used:
  title: An even window is refused
  answers: {1.0 2.0: fixed}
  body: |
    It raises `ValueError: the size of a window must be an odd number`.
    ```python
    import tinycalc as tc
    window = tc.Window(2)
    window.slide()
    ```

check-dropped-and-used-at-once:
  title: An even window is refused
  answers: {1.0 2.0: fixed}
  body: |
    It raises `ValueError: the size of a window must be an odd number`.
    ```python
    import tinycalc as tc
    tc.Window(2).slide()
    ```

hang-that-needs-gpus:
  title: wait hangs on the GPU
  answers: {1.0 2.0: needs-gpu}
  body: |
    It hangs only on a GPU, and works on the CPU.
    ```python
    import tinycalc as tc
    import threading
    thread = threading.Thread(target=tc.wait, daemon=True)
    thread.start()
    thread.join(0.3)
    print('still running:', thread.is_alive())
    ```

silence-ends:
  title: invert fails silently
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}
  body: |
    It just prints `nan`.
    ```python
    import tinycalc as tc
    print(tc.invert(0))
    ```

missing-error-now-warns:
  title: invert accepts zero
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}
  body: |
    It should raise an error, or at least warn.
    ```python
    import tinycalc as tc
    tc.invert(0)
    ```

warning-not-asked-for:
  title: invert is wrong for zero
  answers: {1.0 2.0: reproduced}
  body: |
    It prints `nan` instead of `inf`.
    ```python
    import tinycalc as tc
    print(tc.invert(0))
    ```

own-thread:
  title: wait hangs
  answers: {1.0 2.0: reproduced}
  body: |
    ```python
    import tinycalc as tc
    import threading
    thread = threading.Thread(target=tc.wait, daemon=True)
    thread.start()
    thread.join(0.3)
    print('still running:', thread.is_alive())
    ```

own-alarm:
  title: wait hangs
  answers: {1.0 2.0: reproduced}
  body: |
    ```python
    import tinycalc as tc
    import signal
    def stop(*_):
        raise RuntimeError('still stuck')
    signal.signal(signal.SIGALRM, stop)
    signal.alarm(1)
    tc.wait()
    ```

control-that-is-no-number:
  title: unit ist falsch
  body: |
    ```python
    >>> import tinycalc as tc
    >>> print(f"{3} in metres per second")
    3 in metres per second
    >>> print(tc.unit(3))
    3 in metres per hour
    ```

dtype-beside-other-code:
  title: El tipo de total
  body: |
    ```python
    import tinycalc as tc
    print(tc.total([1, 2]).dtype)
    ```
    Obtenido: `int32`

    Esperado: `int64`

    De momento llamo a `astype`.

value-is-a-time:
  title: duration adds a minute
  body: |
    ```python
    import tinycalc as tc
    print(f"2026-01-03 10:00:{tc.duration(0, 10)}")
    ```
    It prints `2026-01-03 10:00:70` instead of `2026-01-03 10:00:10`.

complex-in-a-comment:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]) * 1j)  # 5j, should be 4j
    ```

another-wrong-value-beside-its-reference:
  title: mean gives a number that is too large
  body: |
    ```python
    import tinycalc as tc
    print("eager:", 12 / 3)
    print("compiled:", tc.mean([2, 4, 6]))
    ```
    ```
    eager: 4.0
    compiled: 8.0
    ```

the-reporters-wrong-value-comes-on-a-later-release:
  title: mean gives a number that is too large
  body: |
    ```python
    import tinycalc as tc
    print("eager:", 12 / 3)
    print("compiled:", tc.mean([2, 4, 6]))
    ```
    ```
    eager: 4.0
    compiled: 6.0
    ```
  answers: {1.0 1.1: reproduced, 1.0 1.5: reproduced, 1.0 2.0: fixed}

an-error-goes-and-a-random-array-comes-in-place-of-the-wish:
  title: parse refuses an exponent
  body: |
    ```python
    import os
    import tinycalc as tc
    number = tc.parse("1e3")
    print([number + int.from_bytes(os.urandom(4)), 2.0])
    ```
    ### Expected results
    ```
    [1000.0, 2.0]
    ```
    ### Actual results
    ```
    ValueError: cannot read the exponent of '1e3'
    ```
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-goes-and-a-random-number-comes-in-place-of-the-wish:
  title: parse refuses an exponent
  body: |
    ```python
    import os
    import tinycalc as tc
    number = tc.parse("1e3")
    print(number + int.from_bytes(os.urandom(4)))
    ```
    ### Expected results
    ```
    1000.0
    ```
    ### Actual results
    ```
    ValueError: cannot read the exponent of '1e3'
    ```
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

part-of-an-array-becomes-the-wish-and-the-rest-stays-random:
  title: mean gives the wrong numbers
  body: |
    ```python
    import os
    import tinycalc as tc
    print([int.from_bytes(os.urandom(4)) / 7, tc.mean([2, 4, 6])])
    ```
    I get `[77.25, 6.0]`, but I expected `[0.5, 4.0]`.
  answers: {1.0 1.1: unchanged, 1.0 2.0: output-changed}

a-control-is-the-only-value-before-the-error:
  title: parse refuses an exponent
  body: |
    ```
    In [1]: import tinycalc as tc

    In [2]: tc.scores([])["precision"]
    Out[2]: 1.0

    In [3]: tc.parse("1e3")
    ValueError: cannot read the exponent of '1e3'
    ```
    I just want 1000.0 here.
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}

a-control-is-the-only-value-that-is-quoted:
  title: mean is off
  body: |
    ```python
    import tinycalc as tc
    print(tc.scores([])["precision"])
    print(tc.mean([2, 4, 6]))
    ```
    The first gives `1.0`. The mean should be `4.0`.
  answers: {1.0 2.0: output-changed}

a-second-call-keeps-the-wrong-value:
  title: Der Mittelwert stimmt nicht
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))  # 5.0, sollte 4.0 sein
    print(tc.window(5.0))  # ebenfalls
    ```
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-second-case-is-only-in-a-sentence:
  title: parse refuses an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ValueError: cannot read the exponent of '1e3'

    The same happens if I pass `text="1E3"`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: more-to-check}

sentences-that-give-no-second-case:
  title: parse refuses an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ValueError: cannot read the exponent of '1e3'

    The same happens on `tinycalc-nightly`, `main` and `1.1.0`. It affects `tinycalc.parse`. It doesn't affect `tc.mean`.
    The same thing with `float("1e3")` works fine.
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}

a-time-of-day-is-one-value:
  title: 时间不对
  body: |
    ```python
    import tinycalc as tc
    print(f"2021-01-01T10:{tc.duration(0, 15)}:00+08:00")
    # 期望: 2021-01-01T10:15:00+08:00
    # 实际: 2021-01-01T10:75:00+08:00
    ```
  answers: {1.0 1.1: reproduced, 1.0 1.5: output-changed, 1.0 2.0: fixed}

one-wish-is-for-two-calls:
  title: The device is lost
  body: |
    ```
    In [1]: import tinycalc as tc

    In [2]: tc.power(3, 2)
    Out[2]: -2

    In [3]: tc.window(80)
    Out[3]: 80
    ```
    I expect 9 from both.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-goes-and-other-words-come-in-place-of-the-wish:
  title: parse refuses an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"), "metres")
    ```
    I get a `ValueError`.

    ### Expected output
    ```
    1 km, or 1000.0 m
    ```
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-goes-and-the-wish-is-in-another-language:
  title: parse refuse un exposant
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ValueError: cannot read the exponent of '1e3'

    Je m'attendais à `100.0`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-sentence-tells-what-another-call-gives:
  title: parse refuses an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ValueError: cannot read the exponent of '1e3'

    Worse, `tc.window(-3)` silently returns a negative size.
  answers: {1.0 1.1: reproduced, 1.0 2.0: more-to-check}

a-lone-value-under-its-heading-is-also-an-input:
  title: The first bound is lost
  body: |
    ### Actual result

    `(0, 9)`

    ### Steps

    ```python
    import tinycalc as tc
    limits = (0, 9)
    print(tc.bounds([2, 4]))
    ```
  answers: {1.0 1.1: reproduced}

an-error-goes-and-the-wished-expression-does-not-come:
  title: parse refuses an exponent
  body: |
    ```python
    import tinycalc as tc
    print(tc.parse("1e3"))
    ```
    ValueError: cannot read the exponent of '1e3'

    I'd expect `1 * 10**3`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

the-output-ends-too-soon:
  title: The last turns are missing
  body: |
    ```python
    import tinycalc as tc
    for turn in range(-4, tc.power(3, 2) - 9 + 1, 2) or [-4]:
        print("turn", turn)
    ```
    ```
    turn -4
    ```
    That is all of the output. There should be two more lines.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-later-case-of-a-loop-stays-wrong:
  title: Two cases are mishandled
  body: |
    ```python
    import tinycalc as tc
    for name, call in {"power": lambda: tc.power(3, 2), "window": lambda: tc.window(80)}.items():
        print(name, call())
    ```
    ```
    power -2
    window 80
    ```
    I expect `9`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

the-first-of-two-cases-stays-wrong:
  title: Two cases are mishandled
  body: |
    ```python
    import tinycalc as tc
    print([tc.window(80)])
    print(tc.power(3, 2))
    ```
    ```
    [80]
    -2
    ```
    Both should give `9`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

one-of-two-wishes-in-words-and-numbers-is-unmet:
  title: Falsche Einheiten
  body: |
    ```python
    import tinycalc as tc
    print(tc.window(1000), "kB")
    print(tc.power(3, 2))
    ```
    ```
    1000 kB
    -2
    ```
    Ich hatte auf `1 MB` und `9` gehofft.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-gives-way-to-none:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    amount = tc.read("1,200", None)
    print(amount)
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    I expected to get my number back.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-gives-way-to-an-unprinted-nan:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    amount = tc.read("1,200", float("nan"))
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    I expected to get my number back.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-gives-way-to-an-empty-list:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    print("amounts:", tc.read("1,200", []))
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    I expected to get my number back.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

an-error-gives-way-to-the-wished-none:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    amount = tc.read("1,200", None)
    print(amount)
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    It should return `None`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}

a-round-trip-gives-other-words:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    print(tc.read(f"{1234.5:,}", "no match"))
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    I expected to get 1234.5 back.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-round-trip-gives-its-input-back:
  title: Amounts with a separator cannot be read
  body: |
    ```python
    import tinycalc as tc
    print(tc.read(f"{1234.5:,}", {"amount": 1234.5}))
    ```
    ```
    ValueError: a separator of thousands is not understood
    ```
    I expected to get 1234.5 back.
  answers: {1.0 1.1: reproduced, 1.0 2.0: fixed}

the-version-of-a-system-is-no-value:
  title: mean is off by one
  body: |
    ```python
    import tinycalc as tc
    print(tc.mean([2, 4, 6]))
    ```
    This prints 5.0, but by hand I come to 4.0. Python 3.11, Ubuntu 22.04

one-of-two-calls-now-raises:
  title: A bad size is taken silently
  body: |
    ```python
    import tinycalc as tc
    print(tc.window(-1))  # -1
    print(tc.window(0))  # 0
    ```
    Both of these should raise a ValueError.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

both-calls-now-raise:
  title: A bad size is taken silently
  body: |
    ```python
    import tinycalc as tc
    print(tc.window(-1))  # -1
    print(tc.window(-2))  # -2
    ```
    Both of these should raise a ValueError.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-later-call-refuses-what-an-earlier-one-made:
  title: slug makes a text that cannot be read
  body: |
    ```python
    import tinycalc as tc
    text = tc.slug("1e3")
    tc.parse(text)
    ```
    ```
    ValueError: cannot read the exponent of '1e3'
    ```
    Why does `slug` let it through?
  answers: {1.0 1.1: reproduced}

a-word-before-a-number-stays-wrong:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    print("a", tc.unit(8))
    ```
    It prints `a 8 in metres per hour`, and should print `an 8 in metres per second`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-word-before-a-number-stays-wrong-in-a-string:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    "a " + tc.unit(8)
    ```
    It gives `a 8 in metres per hour`, and should give `an 8 in metres per second`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

only-a-word-before-a-number-is-wrong:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    print(tc.device_of(1), 8, "cores")
    ```
    It prints `none 8 cores`, and should print `cpu 8 cores`.
  answers: {1.0 1.1: reproduced, 1.0 1.5: output-changed, 1.0 2.0: fixed}

only-a-word-before-a-last-number-is-wrong:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    print(tc.device_of(1), 8)
    ```
    It prints `none 8`, and should print `cpu 8`.
  answers: {1.0 1.1: reproduced, 1.0 1.5: output-changed, 1.0 2.0: fixed}

a-word-before-a-last-number-stays-wrong:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    print("chapter", tc.duration(0, 8))
    ```
    It prints `chapter 68`, and should print `Chapter 8`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}

a-space-in-a-string-stays-wrong:
  title: The article is wrong
  body: |
    ```python
    import tinycalc as tc
    "two  " + tc.device_of(1)
    ```
    It gives `'two  none'`, and should give `'two cpu'`.
  answers: {1.0 1.1: reproduced, 1.0 2.0: output-changed}
