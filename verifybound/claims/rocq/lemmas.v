Ltac nonzero :=
  repeat split;
  first [ assumption
        | match goal with H : _ <> 0 |- _ <> 0 =>
            let Z := fresh in intro Z; apply H; (etransitivity; [| exact Z]); ring end
        | lra ].

(* For polynomials. lra multiplies out as field does, and reads a long formula far sooner. *)
Ltac identity := first [ lra | field ].

Lemma either {A B G : Prop} : A \/ B -> (A -> G) -> (B -> G) -> G.
Proof. tauto. Qed.

Lemma for_value (P : R -> Prop) (a : R) : (forall t, t = a -> P t) -> P a.
Proof. auto. Qed.

Lemma named (a : R) {G : Prop} : (forall t, t = a -> G) -> G.
Proof. intro H. now apply (H a). Qed.

Lemma Int_part_IZR n : Int_part (IZR n) = n.
Proof.
  unfold Int_part. rewrite <- (tech_up (IZR n) (n + 1)); [lia | |]; rewrite plus_IZR; lra.
Qed.

Lemma whole_at (n : Z) {x} : x = IZR n -> whole x.
Proof. now exists n. Qed.

Lemma whole_add {x y} : whole x -> whole y -> whole (x + y).
Proof. intros [m ->] [n ->]. exists (m + n)%Z. now rewrite plus_IZR. Qed.

Lemma whole_mul {x y} : whole x -> whole y -> whole (x * y).
Proof. intros [m ->] [n ->]. exists (m * n)%Z. now rewrite mult_IZR. Qed.

Lemma whole_neg {x} : whole x -> whole (- x).
Proof. intros [n ->]. exists (- n)%Z. now rewrite opp_IZR. Qed.

Lemma whole_floor x : whole (floor x).
Proof. now exists (Int_part x). Qed.

Lemma whole_split (n : Z) {x} : whole x -> x <= IZR n \/ IZR (n + 1) <= x.
Proof. intros [m ->]. destruct (Z_le_gt_dec m n); [left | right]; apply IZR_le; lia. Qed.

Lemma whole_induction (P : R -> Prop) (first : Z) {x} :
  whole x -> IZR first <= x -> P (IZR first) ->
  (forall t, whole t -> IZR first <= t -> t + 1 <= x -> P t -> P (t + 1)) -> P x.
Proof.
  intros [n ->] H base step. apply le_IZR in H.
  enough (E : forall m, (first <= m)%Z -> (m <= n)%Z -> P (IZR m)) by (apply E; lia).
  apply (Zlt_lower_bound_ind (fun m => (m <= n)%Z -> P (IZR m))). intros m IH Hm Hn.
  destruct (Z.eq_dec m first) as [-> | N]; [exact base |].
  replace (IZR m) with (IZR (m - 1) + 1) by (rewrite minus_IZR; ring).
  apply step; [now exists (m - 1)%Z | | rewrite <- plus_IZR | apply IH]; try apply IZR_le; lia.
Qed.

Lemma floor_whole {x} : whole x -> floor x = x.
Proof. intros [n ->]. unfold floor. now rewrite Int_part_IZR. Qed.

Lemma floor_above (n : Z) {x} : IZR n <= x -> IZR n <= floor x.
Proof.
  intro H. pose proof (base_Int_part x). apply IZR_le, Zlt_succ_le, lt_IZR.
  rewrite succ_IZR. lra.
Qed.

Lemma floor_below (n : Z) {x} : x < IZR (n + 1) -> floor x <= IZR n.
Proof. intro H. pose proof (base_Int_part x). apply IZR_le, Zlt_succ_le, lt_IZR. unfold Z.succ. lra. Qed.

Lemma power_whole x (n : Z) {y} : y = IZR n -> power x y = powerRZ x n.
Proof.
  intros ->. unfold power, floor. rewrite Int_part_IZR. now destruct Req_EM_T.
Qed.

Lemma power_positive {x} y : 0 < x -> power x y = exp (y * ln x).
Proof.
  intro H. unfold power. destruct Req_EM_T as [E | _]; [| now destruct Rlt_dec].
  rewrite powerRZ_Rpower by easy. fold (floor y). now rewrite <- E.
Qed.

Lemma power_halves {x y} (n : positive) :
  0 <= x -> y = IZR (Zpos n) / 2 -> power x y = sqrt x ^ Pos.to_nat n.
Proof.
  intros [H | <-] E.
  - rewrite (power_positive y H), <- Rpower_pow, <- Rpower_sqrt, Rpower_mult
      by auto using sqrt_lt_R0.
    rewrite INR_IZR_INZ, positive_nat_Z, E. unfold Rpower. f_equal. lra.
  - rewrite sqrt_0, pow_i by lia. unfold power, floor. pose proof (IZR_lt 0 (Zpos n) eq_refl).
    destruct Req_EM_T as [W | _]; [| destruct Rlt_dec; lra].
    assert (L : (0 < Int_part y)%Z) by (apply lt_IZR; lra).
    destruct (Int_part y); try lia. apply pow_i. lia.
Qed.

Lemma sum_at f (m n : Z) {a b} :
  a = IZR m -> b = IZR n -> sum f a b = first_terms f m (Z.to_nat (n - m + 1)).
Proof. intros -> ->. unfold sum. now rewrite !Int_part_IZR. Qed.

Lemma sum_last f {a b} : whole a -> whole b -> a <= b -> sum f a b = sum f a (b - 1) + f b.
Proof.
  intros [m ->] [n ->] H. apply le_IZR in H. unfold sum. rewrite <- minus_IZR, !Int_part_IZR.
  replace (Z.to_nat (n - m + 1)) with (S (Z.to_nat (n - 1 - m + 1))) by lia.
  cbn [first_terms]. do 3 f_equal. lia.
Qed.

Lemma binomial_at n (j : nat) {k} : k = IZR (Z.of_nat j) -> binomial n k = choose n j.
Proof.
  intros ->. unfold binomial. rewrite Int_part_IZR, Nat2Z.id, <- INR_IZR_INZ.
  pose proof (pos_INR j). destruct Rlt_dec; lra.
Qed.

Lemma min_by_abs x y : Rmin x y = (x + y - Rabs (x - y)) / 2.
Proof. unfold Rmin, Rabs. destruct Rle_dec, Rcase_abs; lra. Qed.

Lemma max_by_abs x y : Rmax x y = (x + y + Rabs (x - y)) / 2.
Proof. unfold Rmax, Rabs. destruct Rle_dec, Rcase_abs; lra. Qed.

Lemma exp_more (n : Z) x {a p} : exp a = p -> exp (a + IZR n * x) = p * powerRZ (exp x) n.
Proof.
  intros <-. rewrite exp_plus, powerRZ_Rpower by apply exp_pos. unfold Rpower. now rewrite ln_exp.
Qed.

Lemma ln_more (n : Z) {y p s} :
  0 < y -> 0 < p /\ ln p = s -> 0 < p * powerRZ y n /\ ln (p * powerRZ y n) = s + IZR n * ln y.
Proof.
  intros H [P <-]. pose proof (powerRZ_lt y n H). split; [nra |].
  now rewrite ln_mult, powerRZ_Rpower, ln_Rpower.
Qed.

Lemma sqrt_more (n : Z) {y p s} :
  0 <= y -> 0 <= p /\ sqrt p = s ->
  0 <= p * powerRZ y n /\ sqrt (p * powerRZ y n) = s * powerRZ (sqrt y) n.
Proof.
  intros H [P <-].
  assert (N : forall k, sqrt (y ^ k) = sqrt y ^ k).
  { induction k; simpl; [apply sqrt_1 | rewrite sqrt_mult_alt; congruence]. }
  rewrite sqrt_mult_alt by easy. split.
  - apply Rmult_le_pos; [easy |]. destruct n as [| k | k]; simpl; [lra | now apply pow_le |].
    destruct (pow_le y (Pos.to_nat k) H) as [L | <-]; [left; now apply Rinv_0_lt_compat |].
    rewrite Rinv_0. lra.
  - f_equal. destruct n; simpl; now rewrite ?sqrt_1, ?sqrt_inv, ?N.
Qed.

Lemma abs_more (n : Z) y {p s} : Rabs p = s -> Rabs (p * powerRZ y n) = s * powerRZ (Rabs y) n.
Proof.
  intros <-. rewrite Rabs_mult. f_equal.
  destruct n; simpl; now rewrite ?Rabs_R1, ?Rabs_inv, ?RPow_abs.
Qed.

Lemma sqrt_by_exp {x} : 0 < x -> sqrt x = exp (/ 2 * ln x).
Proof. intro H. now rewrite <- Rpower_sqrt. Qed.

Lemma root_of_log (n : Z) {x u} : 0 < x -> IZR n * u = ln x -> powerRZ (exp u) n = x.
Proof.
  intros H E. rewrite powerRZ_Rpower by apply exp_pos. unfold Rpower.
  now rewrite ln_exp, E, exp_ln.
Qed.

Lemma sin_square x : sin x ^ 2 = 1 - cos x ^ 2.
Proof. pose proof (sin2_cos2 x). unfold Rsqr in *. lra. Qed.

Lemma even_by_abs (n : nat) x : x ^ (2 * n) = Rabs x ^ (2 * n).
Proof. now rewrite !pow_mult, pow2_abs. Qed.

Lemma even_positive (n : nat) {x} : x <> 0 -> 0 < x ^ (2 * n).
Proof. intro H. rewrite even_by_abs. now apply pow_lt, Rabs_pos_lt. Qed.

Lemma even_nonnegative (n : nat) x : 0 <= x ^ (2 * n).
Proof. rewrite even_by_abs. apply pow_le, Rabs_pos. Qed.

Lemma base_nonzero (n : nat) {x} : x ^ S n <> 0 -> x <> 0.
Proof. intros H ->. apply H. simpl. ring. Qed.

Lemma sqrt_nonzero {x} : sqrt x <> 0 -> 0 < x.
Proof. intro H. apply Rnot_le_lt. intro L. now apply H, sqrt_neg_0. Qed.

Lemma abs_nonzero {x} : Rabs x <> 0 -> x <> 0.
Proof. intros H ->. apply H, Rabs_R0. Qed.

Lemma inv_lt {a b} : 0 < a -> a < b -> / b < / a.
Proof. intros. apply Rinv_lt_contravar; nra. Qed.

Lemma cosh_by_abs x : cosh x = cosh (Rabs x).
Proof. unfold Rabs, cosh. destruct Rcase_abs; rewrite ?Ropp_involutive; lra. Qed.

Lemma inv_by_opposite x : / x = - / - x.
Proof. now rewrite Rinv_opp, Ropp_involutive. Qed.

Lemma sin_near_zero x : -3.14159 <= x <= 3.14159 ->
  (0 < x /\ 0 < sin x) \/ (x = 0 /\ sin x = 0) \/ (x < 0 /\ sin x < 0).
Proof.
  intro H. assert (3.14159 < PI) by interval with (i_prec 40).
  destruct (Rtotal_order 0 x) as [L | [<- | L]];
    [pose proof (sin_gt_0 x) | pose proof sin_0 | pose proof (sin_lt_0_var x)]; lra.
Qed.

Lemma cos_below_one x : -3.14159 <= x <= 3.14159 -> x = 0 \/ cos x < 1.
Proof.
  intro H. replace (cos x) with (cos (2 * (x / 2))) by (f_equal; lra). rewrite cos_2a_sin.
  destruct (sin_near_zero (x / 2)) as [[_ S] | [[S _] | [_ S]]]; [lra | right | left | right]; nra.
Qed.

Definition rising (f : R -> R) (from : R -> Prop) := forall a b, from a -> a < b -> f a < f b.

Definition anywhere (x : R) := True.

Lemma rising_lt {f from a b} : rising f from -> from a -> a < b -> f a < f b.
Proof. auto. Qed.

Lemma rising_le {f from a b} : rising f from -> from a -> a <= b -> f a <= f b.
Proof. intros H A [L | <-]; [left; auto | now right]. Qed.

Lemma rising_order {f from} a b : rising f from -> from a -> from b ->
  (a < b /\ f a < f b) \/ (a = b /\ f a = f b) \/ (b < a /\ f b < f a).
Proof. intros H A B. destruct (Rtotal_order a b) as [L | [<- | L]]; auto 6. Qed.

Lemma exp_rising : rising exp anywhere.
Proof. intros a b _. apply exp_increasing. Qed.

Lemma ln_rising : rising ln (Rlt 0).
Proof. exact ln_increasing. Qed.

Lemma sqrt_rising : rising sqrt (Rle 0).
Proof. intros a b A L. now apply sqrt_lt_1_alt. Qed.

Lemma atan_rising : rising atan anywhere.
Proof. intros a b _. apply atan_increasing. Qed.

Lemma sinh_rising : rising sinh anywhere.
Proof. intros a b _. apply sinh_lt. Qed.

Lemma cosh_rising : rising cosh (Rle 0).
Proof.
  intros a b A L. unfold cosh. rewrite !exp_Ropp.
  pose proof (exp_increasing a b L). pose proof (exp_ineq1_le a).
  assert (0 < (exp b - exp a) * (exp a * exp b - 1) / (exp a * exp b)).
  { apply Rdiv_lt_0_compat; [apply Rmult_lt_0_compat |]; nra. }
  replace (_ / (exp a * exp b)) with (exp b + / exp b - exp a - / exp a) in * by (field; lra). lra.
Qed.

Lemma tanh_by_exp x : tanh x = 1 - 2 * / (exp x ^ 2 + 1).
Proof. pose proof (exp_pos x). unfold tanh, sinh, cosh. rewrite exp_Ropp. field. nra. Qed.

Lemma tanh_rising : rising tanh anywhere.
Proof.
  intros a b _ L. rewrite !tanh_by_exp. pose proof (exp_increasing a b L). pose proof (exp_pos a).
  enough (/ (exp b ^ 2 + 1) < / (exp a ^ 2 + 1)) by lra. apply inv_lt; nra.
Qed.

Lemma tanh_within x : -1 < tanh x < 1.
Proof.
  rewrite tanh_by_exp. pose proof (exp_pos x).
  assert (0 < / (exp x ^ 2 + 1)) by (apply Rinv_0_lt_compat; nra).
  assert (/ (exp x ^ 2 + 1) < / 1) by (apply inv_lt; nra). lra.
Qed.

Lemma tanh_0 : tanh 0 = 0.
Proof. unfold tanh. rewrite sinh_0. lra. Qed.

Lemma pow_rising (n : nat) : rising (fun x => x ^ S n) (Rle 0).
Proof.
  intros a b A L. induction n; [lra |].
  change (a * a ^ S n < b * b ^ S n). pose proof (pow_le a (S n) A). nra.
Qed.

Lemma odd_rising (n : nat) : rising (fun x => x ^ S (2 * n)) anywhere.
Proof.
  intros a b _ L. pose proof (pow_rising (2 * n)) as P.
  assert (N : forall x, (- x) ^ S (2 * n) = - x ^ S (2 * n)).
  { intro x. cbn [pow]. rewrite even_by_abs, Rabs_Ropp, <- even_by_abs. ring. }
  destruct (Rle_lt_dec 0 a); [now apply P |].
  assert (B : forall x, x <= 0 -> a < x -> a ^ S (2 * n) < x ^ S (2 * n)).
  { intros. apply Ropp_lt_cancel. rewrite <- !N. apply P; lra. }
  destruct (Rle_lt_dec b 0); [now apply B |].
  apply Rlt_trans with (0 ^ S (2 * n)); [apply B | apply P]; lra.
Qed.

Lemma D_const c t : derivable_pt_lim (fun _ => c) t 0.
Proof. apply derivable_pt_lim_const. Qed.

Lemma D_id t : derivable_pt_lim (fun s => s) t 1.
Proof. apply derivable_pt_lim_id. Qed.

Lemma D_add {f g t a b} : derivable_pt_lim f t a -> derivable_pt_lim g t b ->
  derivable_pt_lim (fun s => f s + g s) t (a + b).
Proof. apply derivable_pt_lim_plus. Qed.

Lemma D_mul {f g t a b} : derivable_pt_lim f t a -> derivable_pt_lim g t b ->
  derivable_pt_lim (fun s => f s * g s) t (a * g t + f t * b).
Proof. apply derivable_pt_lim_mult. Qed.

Lemma D_apply {f h t a b} : derivable_pt_lim f t a -> derivable_pt_lim h (f t) b ->
  derivable_pt_lim (fun s => h (f s)) t (b * a).
Proof. apply derivable_pt_lim_comp. Qed.

Lemma C_const c t : continuity_pt (fun _ => c) t.
Proof. now apply continuity_pt_const. Qed.

Lemma C_slope {f t a} : derivable_pt_lim f t a -> continuity_pt f t.
Proof. intro H. apply derivable_continuous_pt. now exists a. Qed.

Lemma C_add {f g t} : continuity_pt f t -> continuity_pt g t -> continuity_pt (fun s => f s + g s) t.
Proof. apply continuity_pt_plus. Qed.

Lemma C_mul {f g t} : continuity_pt f t -> continuity_pt g t -> continuity_pt (fun s => f s * g s) t.
Proof. apply continuity_pt_mult. Qed.

Lemma C_apply {f h t} : continuity_pt f t -> continuity_pt h (f t) ->
  continuity_pt (fun s => h (f s)) t.
Proof. apply continuity_pt_comp. Qed.

Lemma neg_slope x : derivable_pt_lim Ropp x (-1).
Proof. exact (derivable_pt_lim_opp _ _ _ (D_id x)). Qed.

Lemma inv_slope x : x <> 0 -> derivable_pt_lim Rinv x (- (/ x) ^ 2).
Proof.
  intro H. replace (- (/ x) ^ 2) with ((0 * x - 1 * 1) / Rsqr x) by (unfold Rsqr; now field).
  apply (derivable_pt_lim_ext (fun s => 1 / s)); [intro; lra |].
  exact (derivable_pt_lim_div _ _ x _ _ (D_const 1 x) (D_id x) H).
Qed.

Lemma pow_slope (n : nat) x : derivable_pt_lim (fun s => s ^ S n) x (IZR (Z.of_nat (S n)) * x ^ n).
Proof. rewrite <- INR_IZR_INZ. apply derivable_pt_lim_pow. Qed.

Lemma abs_slope x : x <> 0 -> derivable_pt_lim Rabs x (x / Rabs x).
Proof.
  intro H. unfold Rabs at 2. destruct Rcase_abs.
  - replace (x / - x) with (-1) by now field. now apply Rabs_derive_2.
  - replace (x / x) with 1 by now field. apply Rabs_derive_1. lra.
Qed.

Lemma mean_value (P : R -> Prop) (f g d : R -> R) a b :
  (forall t, a <= t -> t <= b -> f t = g t /\ continuity_pt g t) ->
  (forall t, a < t -> t < b -> derivable_pt_lim g t (d t) /\ P (d t)) ->
  a < b -> exists l, P l /\ f b - f a = l * (b - a).
Proof.
  intros C D L.
  pose (slope := fun t (H : a < t < b) =>
    exist _ (d t) (proj1 (D t (proj1 H) (proj2 H))) : derivable_pt g t).
  destruct (MVT g id a b slope (fun t _ => derivable_pt_id t) L) as [t [H E]].
  - intros t H. now apply C.
  - intros t _. apply derivable_continuous_pt, derivable_pt_id.
  - exists (d t). split; [exact (proj2 (D t (proj1 H) (proj2 H))) |].
    rewrite derive_pt_id in E. unfold id in E. simpl in E.
    rewrite (proj1 (C a (Rle_refl a) (Rlt_le a b L))), (proj1 (C b (Rlt_le a b L) (Rle_refl b))).
    lra.
Qed.

Lemma rises (f g d : R -> R) {a b} : a <= b ->
  (forall t, a <= t -> t <= b -> f t = g t /\ continuity_pt g t) ->
  (forall t, a < t -> t < b -> derivable_pt_lim g t (d t) /\ 0 <= d t) -> f a <= f b.
Proof. intros [L | <-] C D; [destruct (mean_value (Rle 0) f g d a b C D L) as [l H] |]; nra. Qed.

Lemma rises_strictly (f g d : R -> R) {a b} : a < b ->
  (forall t, a <= t -> t <= b -> f t = g t /\ continuity_pt g t) ->
  (forall t, a < t -> t < b -> derivable_pt_lim g t (d t) /\ 0 < d t) -> f a < f b.
Proof. intros L C D. destruct (mean_value (Rlt 0) f g d a b C D L) as [l H]. nra. Qed.

Lemma falls (f g d : R -> R) {a b} : a <= b ->
  (forall t, a <= t -> t <= b -> f t = g t /\ continuity_pt g t) ->
  (forall t, a < t -> t < b -> derivable_pt_lim g t (d t) /\ d t <= 0) -> f b <= f a.
Proof.
  intros [L | <-] C D; [destruct (mean_value (fun l => l <= 0) f g d a b C D L) as [l H] |]; nra.
Qed.

Lemma falls_strictly (f g d : R -> R) {a b} : a < b ->
  (forall t, a <= t -> t <= b -> f t = g t /\ continuity_pt g t) ->
  (forall t, a < t -> t < b -> derivable_pt_lim g t (d t) /\ d t < 0) -> f b < f a.
Proof. intros L C D. destruct (mean_value (fun l => l < 0) f g d a b C D L) as [l H]. nra. Qed.

(* Horner's form: Horner p q is p, in the later variables, plus the first variable times q. *)
Inductive polynomial := Constant (z : Z) | Horner (p q : polynomial).

Fixpoint polynomial_at (xs : list R) (p : polynomial) : R :=
  match p with
  | Constant z => IZR z
  | Horner p q => polynomial_at (List.tl xs) p + List.hd 0 xs * polynomial_at xs q
  end.

Fixpoint shifted (z : Z) (p : polynomial) : polynomial :=
  match p with Constant y => Constant (z + y) | Horner p q => Horner (shifted z p) q end.

Fixpoint scaled (z : Z) (p : polynomial) : polynomial :=
  match p with Constant y => Constant (z * y) | Horner p q => Horner (scaled z p) (scaled z q) end.

Fixpoint added (p q : polynomial) : polynomial :=
  match p, q with
  | Constant z, _ => shifted z q
  | _, Constant z => shifted z p
  | Horner a b, Horner c d => Horner (added a c) (added b d)
  end.

Fixpoint multiplied (p q : polynomial) : polynomial :=
  match p with
  | Constant Z0 => p
  | Constant z => scaled z q
  | Horner a b =>
      let fix each q := match q with
        | Constant Z0 => q
        | Constant z => Horner (scaled z a) (Constant 0)
        | Horner c d => Horner (multiplied a c) (each d)
        end in
      match b with
      | Constant Z0 => each q
      | _ => added (each q) (Horner (Constant 0) (multiplied b q))
      end
  end.

Lemma shifted_at z p : forall xs, polynomial_at xs (shifted z p) = IZR z + polynomial_at xs p.
Proof. induction p; intro xs; simpl; [apply plus_IZR | rewrite IHp1; ring]. Qed.

Lemma scaled_at z p : forall xs, polynomial_at xs (scaled z p) = IZR z * polynomial_at xs p.
Proof. induction p; intro xs; simpl; [apply mult_IZR | rewrite IHp1, IHp2; ring]. Qed.

Lemma added_at p : forall q xs,
  polynomial_at xs (added p q) = polynomial_at xs p + polynomial_at xs q.
Proof.
  induction p; intros q xs; [apply shifted_at |].
  destruct q; simpl; rewrite ?shifted_at, ?IHp1, ?IHp2; ring.
Qed.

Lemma multiplied_at p : forall q xs,
  polynomial_at xs (multiplied p q) = polynomial_at xs p * polynomial_at xs q.
Proof.
  induction p as [z | a A b B]; intros q xs.
  - destruct z; [simpl; ring | apply scaled_at ..].
  - cbn [multiplied]. match goal with |- context [added (?f q) _] => set (each := f) end.
    assert (E : polynomial_at xs (each q) = polynomial_at (List.tl xs) a * polynomial_at xs q).
    { induction q as [[] | c _ d D]; simpl; rewrite ?scaled_at, ?A, ?D; ring. }
    specialize (B q xs). revert B. generalize (multiplied b q). intros r B.
    destruct b as [[] |]; rewrite ?added_at, E; cbn [polynomial_at] in *; rewrite ?B; ring.
Qed.

Inductive expression :=
  | Num (z : Z) | Var (index : nat) | Add (a b : expression) | Mul (a b : expression)
  | Pow (a : expression) (n : nat).

Fixpoint expression_at (xs : list R) (e : expression) : R :=
  match e with
  | Num z => IZR z
  | Var i => List.nth i xs 0
  | Add a b => expression_at xs a + expression_at xs b
  | Mul a b => expression_at xs a * expression_at xs b
  | Pow a n => expression_at xs a ^ n
  end.

Fixpoint multiplied_out (e : expression) : polynomial :=
  match e with
  | Num z => Constant z
  | Var i => Nat.iter i (fun p => Horner p (Constant 0)) (Horner (Constant 0) (Constant 1))
  | Add a b => added (multiplied_out a) (multiplied_out b)
  | Mul a b => multiplied (multiplied_out a) (multiplied_out b)
  | Pow a n => Nat.iter n (multiplied (multiplied_out a)) (Constant 1)
  end.

Lemma multiplied_out_at e : forall xs, polynomial_at xs (multiplied_out e) = expression_at xs e.
Proof.
  induction e as [z | i | a A b B | a A b B | a A n]; simpl; intro xs.
  - easy.
  - revert xs. induction i; intros [| x xs]; simpl; rewrite ?IHi; try ring. destruct i; simpl; ring.
  - now rewrite added_at, A, B.
  - now rewrite multiplied_at, A, B.
  - induction n; simpl; [easy | now rewrite multiplied_at, A, IHn].
Qed.

Fixpoint no_negative (p : polynomial) : bool :=
  match p with Constant z => Z.leb 0 z | Horner p q => andb (no_negative p) (no_negative q) end.

Lemma by_coefficients xs e :
  List.Forall (Rle 0) xs -> no_negative (multiplied_out e) = true -> 0 <= expression_at xs e.
Proof.
  rewrite <- multiplied_out_at. generalize (multiplied_out e). intro p. revert xs.
  induction p as [z | a A b B]; simpl; intros xs H N.
  - now apply IZR_le, Z.leb_le.
  - apply andb_prop in N. specialize (B xs H (proj2 N)).
    destruct H as [| x xs X H]; simpl; [pose proof (A nil (List.Forall_nil _) (proj1 N))
                                       | pose proof (A xs H (proj1 N))]; nra.
Qed.

Lemma root_two_pi : 0 < sqrt (2 * PI).
Proof. apply sqrt_lt_R0. pose proof PI_RGT_0. lra. Qed.

Lemma Phi_slope x : derivable_pt_lim Phi x (exp (- x ^ 2 / 2) / sqrt (2 * PI)).
Proof.
  set (f := fun t => exp (- t ^ 2 / 2) / sqrt (2 * PI)).
  assert (C : forall t, continuous f t).
  { intro t. apply (ex_derive_continuous f). unfold f. now auto_derive. }
  rewrite <- Rplus_0_l. apply (D_add (D_const (1 / 2) x)), is_derive_Reals.
  apply (is_derive_RInt f (RInt f 0) 0 x); [| apply C].
  apply filter_forall. intro y. apply (RInt_correct f), ex_RInt_continuous. intros. apply C.
Qed.

Lemma Phi_0 : Phi 0 = 1 / 2.
Proof. unfold Phi. rewrite RInt_point. apply Rplus_0_r. Qed.

Lemma Phi_rising : rising Phi anywhere.
Proof.
  intros a b _ L. apply (rises_strictly Phi Phi (fun x => exp (- x ^ 2 / 2) / sqrt (2 * PI)) L).
  - intros t _ _. exact (conj eq_refl (C_slope (Phi_slope t))).
  - intros t _ _. exact (conj (Phi_slope t) (Rdiv_lt_0_compat _ _ (exp_pos _) root_two_pi)).
Qed.

Lemma unchanging f : (forall t, derivable_pt_lim f t 0) -> forall x, f x = f 0.
Proof.
  intros D x. apply (null_derivative_1 f (fun t => exist _ 0 (D t))). reflexivity.
Qed.

Lemma Phi_neg x : Phi (- x) = 1 - Phi x.
Proof.
  enough (E : Phi (- x) + Phi x = Phi (- 0) + Phi 0) by (rewrite Ropp_0, Phi_0 in E; lra).
  apply (unchanging (fun x => Phi (- x) + Phi x)). intro t.
  pose proof (D_add (D_apply (neg_slope t) (Phi_slope _)) (Phi_slope t)) as D.
  replace ((- t) ^ 2) with (t ^ 2) in D by ring. now replace (_ * -1 + _) with 0 in D by ring.
Qed.

Definition polar (x t : R) : R := exp (- x ^ 2 / 2 * (1 + t ^ 2)) / (1 + t ^ 2).

Lemma polar_continuous x t : continuous (polar x) t.
Proof. apply (ex_derive_continuous (polar x)). unfold polar. auto_derive. nra. Qed.

Lemma polar_slope x :
  derivable_pt_lim (fun x => RInt (polar x) 0 1) x
    (- exp (- x ^ 2 / 2) * sqrt (2 * PI) * (Phi x - 1 / 2)).
Proof.
  pose proof root_two_pi as P.
  pose (d := fun u t => - u * exp (- u ^ 2 / 2 * (1 + t ^ 2))).
  assert (D : forall u t, is_derive (fun z => polar z t) u (d u t)).
  { intros u t. unfold polar, d. auto_derive; [easy |]. simpl. unfold Rdiv. field. nra. }
  replace (_ * (Phi x - 1 / 2)) with (RInt (fun t => Derive (fun u => polar u t) x) 0 1).
  - apply is_derive_Reals, (is_derive_RInt_param polar).
    + apply filter_forall. intros u t _. eexists. apply D.
    + intros t _. apply (continuity_2d_pt_ext d).
      { intros. symmetry. apply is_derive_unique, D. }
      unfold d, Rdiv. simpl.
      repeat first [ apply continuity_2d_pt_id1 | apply continuity_2d_pt_id2
                   | apply continuity_2d_pt_const | apply continuity_2d_pt_mult
                   | apply continuity_2d_pt_plus | apply continuity_2d_pt_opp
                   | apply (continuity_1d_2d_pt_comp exp);
                     [exact (C_slope (derivable_pt_lim_exp _)) |] ].
    + apply filter_forall. intro u. apply (ex_RInt_continuous (polar u)).
      intros. apply polar_continuous.
  - rewrite (RInt_ext _ (d x)) by (intros; apply is_derive_unique, D).
    pose (c := - exp (- x ^ 2 / 2) * sqrt (2 * PI)).
    replace (_ * (Phi x - 1 / 2)) with (c * Phi (x * 1) - c * Phi (x * 0))
      by (rewrite Rmult_0_r, Rmult_1_r, Phi_0; unfold c; ring).
    apply is_RInt_unique, (is_RInt_derive (fun t => c * Phi (x * t))); intros t _.
    + apply is_derive_Reals.
      pose proof (D_mul (D_const c t) (D_apply (D_mul (D_const x t) (D_id t)) (Phi_slope _))) as E.
      cbv beta in E. replace (d x t) with (0 * Phi (x * t) +
        c * (exp (- (x * t) ^ 2 / 2) / sqrt (2 * PI) * (0 * t + x * 1))); [exact E |].
      unfold d, c.
      replace (- x ^ 2 / 2 * (1 + t ^ 2)) with (- x ^ 2 / 2 + - (x * t) ^ 2 / 2) by lra.
      rewrite exp_plus. field. lra.
    + apply (ex_derive_continuous (d x)). unfold d. now auto_derive.
Qed.

(* The Gaussian integral, without a limit: the two sides have the same slope. *)
Lemma Phi_by_polar x : PI * (Phi x * (1 - Phi x)) = RInt (polar x) 0 1.
Proof.
  pose (f := fun x => PI * ((Phi x + - (1 / 2)) * (Phi x + - (1 / 2))) + RInt (polar x) 0 1).
  assert (Z : RInt (polar 0) 0 1 = atan 1 - atan 0).
  { apply is_RInt_unique, (is_RInt_derive atan); intros t _; [| apply polar_continuous].
    apply is_derive_Reals. unfold polar. replace (- 0 ^ 2 / 2 * _) with 0 by lra.
    unfold Rdiv. rewrite exp_0, Rmult_1_l. apply derivable_pt_lim_atan. }
  enough (E : f x = f 0) by (unfold f in E; rewrite Z, atan_1, atan_0, Phi_0 in E; lra).
  apply unchanging. intro t. pose proof (D_add (Phi_slope t) (D_const (- (1 / 2)) t)) as H.
  pose proof (D_add (D_mul (D_const PI t) (D_mul H H)) (polar_slope t)) as D. cbv beta in D.
  match type of D with derivable_pt_lim _ _ ?l => replace l with 0 in D; [exact D |] end.
  pose proof root_two_pi as P. pose proof PI_RGT_0.
  assert (S : PI = sqrt (2 * PI) * sqrt (2 * PI) / 2) by (rewrite sqrt_sqrt; lra).
  revert P S. generalize (sqrt (2 * PI)). intros r P ->. field. lra.
Qed.

Lemma Phi_within x : 0 < Phi x < 1.
Proof.
  enough (0 < Phi x * (1 - Phi x)) by nra. pose proof PI_RGT_0. pose proof (Phi_by_polar x).
  enough (0 < RInt (polar x) 0 1) by nra.
  apply RInt_gt_0; [lra | | intros; apply polar_continuous].
  intros t _. apply Rdiv_lt_0_compat; [apply exp_pos | nra].
Qed.

Lemma Phi_tail x : x < 0 -> Phi x <= exp (- x ^ 2 / 2).
Proof.
  intro L. pose proof (Phi_rising x 0 I L) as H. rewrite Phi_0 in H.
  pose proof (Phi_within x). pose proof (Phi_by_polar x). pose proof PI2_1.
  assert (B : RInt (polar x) 0 1 <= RInt (fun _ => exp (- x ^ 2 / 2)) 0 1).
  { apply RInt_le; [lra | | apply ex_RInt_const |].
    - apply (ex_RInt_continuous (polar x)). intros. apply polar_continuous.
    - intros t _. apply Rle_div_l; [nra |]. pose proof (exp_pos (- x ^ 2 / 2)).
      apply Rle_trans with (exp (- x ^ 2 / 2)); [| nra]. apply (rising_le exp_rising I).
      pose proof (pow2_ge_0 (x * t)). lra. }
  rewrite RInt_const in B. change (scal ?a ?b) with (a * b) in B.
  assert (Phi x / 2 <= Phi x * (1 - Phi x)) by nra. nra.
Qed.

(* What rises on the negative numbers, and is no larger than the density far out, is positive. *)
Lemma from_the_tail (g d : R -> R) (c : R) :
  (forall t, t < 0 -> derivable_pt_lim g t (d t) /\ 0 < d t) ->
  (forall t, t <= -1 -> - c * exp (- t ^ 2 / 2) <= g t) -> forall x, x < 0 -> 0 < g x.
Proof.
  intros D B.
  assert (M : forall a b, a < b -> b < 0 -> g a < g b).
  { intros a b L N. apply (rises_strictly g g d L); intros t _ H; [| apply D; lra].
    split; [easy |]. apply (C_slope (a := d t)), D. lra. }
  intros x N. apply Rle_lt_trans with (g (x - 1)); [| apply M; lra]. apply Rnot_lt_le. intro G.
  pose (far := Rabs c / - g (x - 1)). pose (t := x - 2 - far).
  assert (F : far * - g (x - 1) = Rabs c) by (unfold far; field; lra).
  pose proof (Rle_abs c). pose proof (Rabs_pos c). assert (0 <= far) by nra.
  assert (T : t = x - 2 - far) by easy. clearbody t far.
  assert (Q : g t < g (x - 1)) by (apply M; lra). specialize (B t ltac:(lra)).
  pose proof (exp_ineq1_le (t ^ 2 / 2)). pose proof (exp_pos (- t ^ 2 / 2)).
  assert (E : exp (- t ^ 2 / 2) * exp (t ^ 2 / 2) = 1) by (rewrite <- exp_plus, <- exp_0; f_equal; lra).
  assert (far <= exp (t ^ 2 / 2)) by nra. assert (exp (- t ^ 2 / 2) * far <= 1) by nra.
  assert (Rabs c * exp (- t ^ 2 / 2) <= - g (x - 1)) by (rewrite <- F; nra). nra.
Qed.

(* (-1)^n 1 3 ... (2n - 1), the coefficients of the asymptotic series of Mills's ratio. *)
Fixpoint mills_weight (n : nat) : R :=
  match n with O => 1 | S k => - (2 * INR k + 1) * mills_weight k end.

Fixpoint mills_series (n : nat) (u : R) : R :=
  match n with O => 0 | S k => mills_series k u + mills_weight k * u ^ S (2 * k) end.

Lemma mills (n : nat) x : x < 0 ->
  0 < (-1) ^ n * (Phi x + exp (- x ^ 2 / 2) / sqrt (2 * PI) * mills_series n (/ x)).
Proof.
  pose proof root_two_pi as P. pose (density := fun t => exp (- t ^ 2 / 2) / sqrt (2 * PI)).
  assert (D : forall t, t < 0 -> derivable_pt_lim
    (fun t => Phi t + density t * mills_series n (/ t)) t
    (density t * mills_weight n * (/ t) ^ (2 * n))).
  { intros t N. induction n as [| k IH].
    - apply (derivable_pt_lim_ext Phi); [intro; simpl; ring |].
      simpl. rewrite !Rmult_1_r. apply Phi_slope.
    - assert (E : derivable_pt_lim density t (- t * density t)).
      { apply is_derive_Reals. unfold density. auto_derive; [easy |]. simpl. unfold Rdiv. field. lra. }
      pose proof (D_add IH (D_mul E (D_mul (D_const (mills_weight k) t)
        (D_apply (inv_slope t ltac:(lra)) (pow_slope (2 * k) _))))) as F. cbv beta in F.
      match type of F with derivable_pt_lim ?f _ ?l =>
        apply (derivable_pt_lim_ext f); [intro; cbn [mills_series]; ring |];
        replace (_ * (/ t) ^ (2 * S k)) with l; [exact F |] end.
      rewrite <- INR_IZR_INZ, S_INR, mult_INR. replace (2 * S k)%nat with (S (S (2 * k))) by lia.
      cbn [pow mills_weight INR]. field. lra. }
  assert (B : exists c, forall u, Rabs u <= 1 -> Rabs (mills_series n u) <= c).
  { clear. induction n as [| k [c IH]]; [exists 0; intros; simpl; rewrite Rabs_R0; lra |].
    exists (c + Rabs (mills_weight k) * 1 ^ S (2 * k)). intros u U.
    apply (Rle_trans _ _ _ (Rabs_triang _ _)), Rplus_le_compat; [now apply IH |].
    rewrite Rabs_mult, <- RPow_abs. apply Rmult_le_compat_l, pow_incr; auto using Rabs_pos. }
  destruct B as [c B]. revert x.
  apply (from_the_tail _ (fun t => (-1) ^ n * (density t * mills_weight n * (/ t) ^ (2 * n)))
           (1 + c / sqrt (2 * PI))); intros t N.
  - split; [exact (derivable_pt_lim_scal _ _ _ _ (D t N)) |].
    assert (W : 0 < (-1) ^ n * mills_weight n).
    { clear. induction n; simpl; [lra | pose proof (pos_INR n); nra]. }
    assert (U : 0 < density t * (/ t) ^ (2 * n)).
    { apply Rmult_lt_0_compat; [apply Rdiv_lt_0_compat; [apply exp_pos | easy] |].
      apply even_positive, Rinv_neq_0_compat. lra. }
    pose proof (Rmult_lt_0_compat _ _ W U). lra.
  - assert (U : Rabs (/ t) <= 1).
    { rewrite Rabs_inv, Rabs_left, <- Rinv_1 by lra. apply Rinv_le_contravar; lra. }
    specialize (B _ U). apply Rabs_le_between in B. pose proof (Phi_tail t ltac:(lra)).
    pose proof (Phi_within t). pose proof (Rdiv_lt_0_compat _ _ (exp_pos (- t ^ 2 / 2)) P).
    assert (S : (-1) ^ n = 1 \/ (-1) ^ n = -1) by (clear; induction n; simpl; lra).
    destruct S as [-> | ->]; nra.
Qed.

Lemma ln_of_sqrt {x} : 0 < x -> ln (sqrt x) = / 2 * ln x.
Proof. intro H. now rewrite sqrt_by_exp, ln_exp. Qed.

Lemma multiple_nonnegative (k : positive) {f g} : 0 <= g -> g = IZR (Zpos k) * f -> 0 <= f.
Proof. intros H ->. pose proof (IZR_lt 0 (Zpos k) eq_refl). nra. Qed.

Lemma half_exponent {u v s} : exp u = s -> u = v + v -> exp v = sqrt s.
Proof. intros <- ->. rewrite exp_plus, sqrt_square; [easy | left; apply exp_pos]. Qed.

Lemma exp_scaled_continuous x t : continuous (fun t => exp (x * t)) t.
Proof. apply (ex_derive_continuous (fun t => exp (x * t))). now auto_derive. Qed.

Lemma expm1_ratio_positive x : 0 < expm1_ratio x.
Proof. apply RInt_gt_0; [lra | intros; apply exp_pos | intros; apply exp_scaled_continuous]. Qed.

Lemma expm1_ratio_rising : rising expm1_ratio anywhere.
Proof.
  intros a b _ L. apply (RInt_lt (fun t => exp (a * t)) (fun t => exp (b * t)) 0 1 Rlt_0_1);
    [intros t _; exact (exp_scaled_continuous b t) | intros t _; exact (exp_scaled_continuous a t) |].
  intros t T. apply exp_increasing. nra.
Qed.

Lemma expm1_ratio_0 : expm1_ratio 0 = 1.
Proof.
  unfold expm1_ratio. rewrite (RInt_ext _ (fun _ => 1)), RInt_const.
  - change ((1 - 0) * 1 = 1). lra.
  - intros. now rewrite Rmult_0_l, exp_0.
Qed.

Lemma expm1_ratio_at x : x <> 0 -> expm1_ratio x = (exp x - 1) / x.
Proof.
  intro H. replace ((exp x - 1) / x) with (exp (x * 1) / x - exp (x * 0) / x)
    by (rewrite Rmult_0_r, Rmult_1_r, exp_0; now field).
  apply is_RInt_unique, (is_RInt_derive (fun t => exp (x * t) / x)); intros t _.
  - auto_derive; [easy | now field].
  - apply exp_scaled_continuous.
Qed.

Lemma expm1_by_ratio x : exp x - 1 = x * expm1_ratio x.
Proof.
  destruct (Req_dec x 0) as [-> | H]; [rewrite exp_0; ring | rewrite expm1_ratio_at by easy; now field].
Qed.

Lemma log1p_by_ratio {x} : 0 < 1 + x -> ln (1 + x) = x * (1 / expm1_ratio (ln (1 + x))).
Proof.
  intro H. pose proof (expm1_by_ratio (ln (1 + x))) as E. rewrite exp_ln in E by easy.
  pose proof (expm1_ratio_positive (ln (1 + x))) as P. revert E P. generalize (ln (1 + x)).
  intros l E P. replace x with (l * expm1_ratio l) by lra. field. lra.
Qed.

Lemma powers_positive (n : nat) {a b} : 0 <= a -> 0 <= b -> 0 < a + b -> 0 < a ^ n + b ^ n.
Proof.
  intros A B H. pose proof (pow_le a n A). pose proof (pow_le b n B).
  pose proof (pow_lt a n). pose proof (pow_lt b n). lra.
Qed.

Fixpoint horner (cs : list R) (x : R) : R :=
  match cs with nil => 0 | cons c rest => c + x * horner rest x end.

Fixpoint horner_slope (cs : list R) (x : R) : R :=
  match cs with nil => 0 | cons _ rest => horner rest x + x * horner_slope rest x end.

Lemma D_horner cs x : derivable_pt_lim (horner cs) x (horner_slope cs x).
Proof.
  induction cs as [| c rest IH]; [apply (D_const 0) |].
  replace (horner_slope _ x) with (0 + (1 * horner rest x + x * horner_slope rest x)) by (simpl; ring).
  exact (D_add (D_const c x) (D_mul (D_id x) IH)).
Qed.

(* A polynomial that is close to Phi at one point, and whose slope is close to Phi's all along. *)
Lemma Phi_near cs c r near slope total u :
  - r <= u - c <= r -> near + slope * r <= total -> Rabs (Phi c - horner cs 0) <= near ->
  (forall t, - r <= t <= r ->
     Rabs (exp (- (t + c) ^ 2 / 2) / sqrt (2 * PI) - horner_slope cs t) <= slope) ->
  - total <= Phi u - horner cs (u - c) <= total.
Proof.
  intros U T N S.
  destruct (MVT_abs (fun t => Phi (t + c) + - horner cs t)
    (fun t => exp (- (t + c) ^ 2 / 2) / sqrt (2 * PI) * (1 + 0) + -1 * horner_slope cs t)
    0 (u - c)) as [t [E B]].
  - intros t _. exact (D_add (D_apply (D_add (D_id t) (D_const c t)) (Phi_slope _))
                             (D_apply (D_horner cs t) (neg_slope _))).
  - assert (W : - r <= t <= r) by (revert B; unfold Rmin, Rmax; destruct Rle_dec; lra).
    specialize (S t W). rewrite Rplus_0_l, Rplus_0_r, Rmult_1_r, Rminus_0_r in E.
    replace (u - c + c) with u in E by ring.
    replace (-1 * horner_slope cs t) with (- horner_slope cs t) in E by ring.
    pose proof (Rmult_le_compat _ _ _ _ (Rabs_pos _) (Rabs_pos _) S (Rabs_le _ _ U)) as M.
    unfold Rminus in *. rewrite <- E in M. apply Rabs_le_between in M, N. lra.
Qed.

Lemma power_of_zero {y} : 0 < y -> power 0 y = 0.
Proof.
  intro H. unfold power, floor. destruct Req_EM_T as [W | _]; [| destruct Rlt_dec; lra].
  assert (L : (0 < Int_part y)%Z) by (apply lt_IZR; lra).
  destruct (Int_part y); try lia. apply pow_i. lia.
Qed.

Lemma power_nonnegative {x y} : 0 <= x -> 0 < y -> 0 <= power x y.
Proof.
  intros [H | <-] Y; [rewrite power_positive by easy; left; apply exp_pos |].
  right. now rewrite power_of_zero.
Qed.

Lemma power_times (n : positive) {x y z} :
  0 <= x -> 0 < z -> y = IZR (Zpos n) * z -> power x y = power x z ^ Pos.to_nat n.
Proof.
  intros [H | <-] Z ->; pose proof (IZR_lt 0 (Zpos n) eq_refl).
  - rewrite !(power_positive _ H), <- Rpower_pow, INR_IZR_INZ, positive_nat_Z by apply exp_pos.
    unfold Rpower. rewrite ln_exp. f_equal. ring.
  - rewrite !power_of_zero, pow_i by (lia || nra). easy.
Qed.

Lemma power_root (n : positive) {x} : 0 <= x -> power x (1 / IZR (Zpos n)) ^ Pos.to_nat n = x.
Proof.
  intro H. pose proof (IZR_lt 0 (Zpos n) eq_refl) as N.
  rewrite <- (power_times n (y := 1) H), (power_whole x 1 eq_refl);
    [simpl; ring | apply Rdiv_lt_0_compat; lra | field; lra].
Qed.

Lemma tail_above (n : nat) x c : x < 0 ->
  c <= - (exp (- x ^ 2 / 2) / sqrt (2 * PI) * mills_series (2 * n) (/ x)) -> c < Phi x.
Proof. intros N H. pose proof (mills (2 * n) x N) as M. rewrite pow_1_even in M. lra. Qed.

Lemma tail_below (n : nat) x c : x < 0 ->
  - (exp (- x ^ 2 / 2) / sqrt (2 * PI) * mills_series (S (2 * n)) (/ x)) <= c -> Phi x < c.
Proof. intros N H. pose proof (mills (S (2 * n)) x N) as M. rewrite pow_1_odd in M. lra. Qed.
