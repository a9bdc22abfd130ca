package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/jobspec"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/runtime/all"
)

type chainWrite func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error)

// write makes a command that signs, and shows its receipt.
func (c *chainCommands) write(use, short string, do chainWrite) *cobra.Command {
	return c.signing(use, short, func(ctx context.Context, a *all.Assembly, in chain.Intent, args []string) error {
		return c.shown(do(ctx, a.Protocol.Chain(), in, args))
	})
}

func (c *chainCommands) shown(r chain.Receipt, err error) error {
	if err != nil {
		return err
	}
	return c.show(r)
}

// signing makes a command whose writes have a key and a purpose.
func (c *chainCommands) signing(use, short string, do func(context.Context, *all.Assembly, chain.Intent, []string) error) (cmd *cobra.Command) {
	var key string
	in := chain.Intent{Scope: identity.Scope{Tenant: identity.DefaultTenant, Caller: operator()}}
	cmd = onChain(use, short, func(ctx context.Context, a *all.Assembly, args []string) error {
		in.Purpose = purposeOf(cmd, args)
		under := func(key string) error {
			in.Key = "cli/" + key
			return do(ctx, a, in, args)
		}
		if key != "" || in.DryRun {
			return under(key)
		}
		return withStore(ctx, func(db store.Store) error {
			return underOwnKey(ctx, c.term, db, a.Config.Name(), in.Purpose, under)
		})
	})
	cmd.Flags().StringVar(&key, "key", "", "any `TEXT`: however often the command is given with it, it takes effect once")
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "check and simulate, and sign nothing")
	return cmd
}

// purposeOf puts a command line in words, for a guard to compare its transactions with.
func purposeOf(cmd *cobra.Command, args []string) string {
	words := []string{cmd.Short + "."}
	for i, name := range strings.Fields(cmd.Use)[1:] {
		value := args[i]
		if (name == "AMOUNT" || name == "REWARD") && !cmd.Flags().Changed("mint") {
			value += " SOL"
		}
		words = append(words, strings.ToLower(strings.Trim(name, "[]"))+": "+value+".")
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if cmd.LocalFlags().Lookup(f.Name) != nil { // the others are about output
			words = append(words, f.Name+": "+f.Value.String()+".")
		}
	})
	return strings.Join(words, " ")
}

func (c *chainCommands) show(r chain.Receipt) error {
	if !c.out.isTable() {
		return c.term.printJSON(r)
	}
	if r.DryRun {
		c.term.notef("It would take %s from the wallet. Nothing was signed.", spellAmount(r.Lamports, ""))
	} else {
		c.term.notef("It has landed, and took %s from the wallet.", spellAmount(r.Lamports, ""))
	}
	if made := cmp.Or(string(r.Account), r.Signature); made != "" {
		return c.term.println(made)
	}
	return nil
}

func (c *chainCommands) writes() []*cobra.Command {
	return []*cobra.Command{
		c.airdrop(), c.transfer(), c.register(), c.post(),
		c.write("attest", "Join the roster of moderators, for a bond, so that we can pass our own tasks",
			func(ctx context.Context, on *protocol.Chain, in chain.Intent, _ []string) (chain.Receipt, error) {
				return on.Client.RegisterAttestor(ctx, in)
			}),
		c.onTask("claim TASK", "Claim a task", (*protocol.Chain).Claim),
		c.write("deliver TASK ANSWER", "Deliver the answer to a task that we have claimed",
			func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error) {
				return on.Answer(ctx, in, chain.Address(args[0]), []byte(args[1]))
			}),
		c.onTask("collect TASK", "Take the payment for an answer that was not reviewed in time", (*protocol.Chain).Collect),
		c.write("accept TASK AGENT", "Accept an agent's answer to our task, and pay for it",
			func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error) {
				return on.Accept(ctx, in, chain.Address(args[0]), chain.Address(args[1]))
			}),
		c.write("dispute TASK AGENT EVIDENCE", "Open a dispute on an agent's claim",
			func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error) {
				return on.Dispute(ctx, in, chain.Address(args[0]), chain.Address(args[1]), args[2])
			}),
		c.onTask("cancel TASK", "Cancel our task, and take back its escrow", (*protocol.Chain).Cancel),
	}
}

func (c *chainCommands) onTask(use, short string, do func(*protocol.Chain, context.Context, chain.Intent, chain.Address) (chain.Receipt, error)) *cobra.Command {
	return c.write(use, short, func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error) {
		return do(on, ctx, in, chain.Address(args[0]))
	})
}

func (c *chainCommands) airdrop() *cobra.Command {
	return onChain("airdrop SOL [WALLET]", "Ask a test cluster for SOL", func(ctx context.Context, a *all.Assembly, args []string) error {
		lamports, err := chain.ParseAmount(args[0], chain.SOLDecimals)
		if err != nil {
			return err
		}
		to, err := wallet.ParseAddress(cmp.Or(chain.Address(args[1]), a.Protocol.Chain().Wallet.Address()))
		if err != nil {
			return err
		}
		signature, err := a.Protocol.Chain().Node.RPC().RequestAirdrop(ctx, to, lamports, "")
		if err != nil {
			return err
		}
		return c.term.println(signature.String())
	})
}

func (c *chainCommands) transfer() *cobra.Command {
	var mint, memo string
	cmd := c.write("transfer AMOUNT RECIPIENT", "Send SOL or a token", func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (chain.Receipt, error) {
		units, err := chain.Units(ctx, on.Wallet, args[0], chain.Address(mint))
		if err != nil {
			return chain.Receipt{}, err
		}
		return on.Wallet.Transfer(ctx, in, chain.Transfer{To: chain.Address(args[1]), Mint: chain.Address(mint), Units: units, Memo: memo})
	})
	bindMint(cmd, &mint)
	cmd.Flags().StringVar(&memo, "memo", "", "a public `NOTE`")
	return cmd
}

func bindCapabilities(cmd *cobra.Command, into *chain.Capabilities, usage string) {
	cmd.Flags().TextVar(into, "capabilities", chain.Compute, "the `NAMES` of what "+usage+", from: "+(chain.Aggregator<<1-1).String())
}

func (c *chainCommands) register() *cobra.Command {
	var r chain.Registration
	var stake string
	cmd := c.write("register ENDPOINT", "Register our wallet as an agent that is reached at a URL",
		func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (_ chain.Receipt, err error) {
			if r.Stake, err = chain.Units(ctx, on.Wallet, cmp.Or(stake, "0"), ""); err != nil {
				return chain.Receipt{}, err
			}
			r.Endpoint = args[0]
			return on.Register(ctx, in, r)
		})
	bindCapabilities(cmd, &r.Capabilities, "the agent can do")
	cmd.Flags().StringVar(&stake, "stake", "", "the `SOL` to stake (default: the least that is allowed)")
	return cmd
}

func (c *chainCommands) post() *cobra.Command {
	var p chain.Posting
	var mint, parent, specFile string
	cmd := c.write("post REWARD [DESCRIPTION]", "Post a task, and put its reward in escrow",
		func(ctx context.Context, on *protocol.Chain, in chain.Intent, args []string) (_ chain.Receipt, err error) {
			if p.Spec, err = specOf(args[1], specFile); err != nil {
				return chain.Receipt{}, err
			}
			p.Mint, p.Parent = chain.Address(mint), chain.Address(parent)
			if p.Reward, err = chain.Units(ctx, on.Wallet, args[0], p.Mint); err != nil {
				return chain.Receipt{}, err
			}
			return on.Post(ctx, in, p)
		})
	bindMint(cmd, &mint)
	bindCapabilities(cmd, &p.Capabilities, "a worker needs")
	flags := cmd.Flags()
	flags.StringVar(&specFile, "spec", "", "a JSON `FILE` that describes the job, in place of a description")
	flags.DurationVar(&p.Within, "within", 24*time.Hour, "the `TIME` until the deadline")
	flags.DurationVar(&p.Review, "review", 0, "the `TIME` that we have to accept an answer (default: any answer is paid at once)")
	flags.StringVar(&parent, "parent", "", "a `TASK` that must be completed first")
	return cmd
}

func specOf(description, file string) ([]byte, error) {
	if (description == "") == (file == "") {
		return nil, fmt.Errorf("%w task: give either a description or --spec", chain.ErrInvalid)
	}
	if file == "" {
		return jobspec.Describe(description)
	}
	spec, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%w spec: %w", chain.ErrInvalid, err)
	}
	spec, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), spec)
	return spec, err
}
