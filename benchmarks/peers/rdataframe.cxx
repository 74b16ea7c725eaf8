// The selection of standard.yaml in RDataFrame, and the loops around TMVA, for rdataframe_tmva.py.
// Every node is typed and compiled ahead, as RDataFrame's manual advises for speed: nothing is jitted.

#include "rdataframe.h"

#include <Math/Vector4D.h>
#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <TMVA/DataLoader.h>
#include <TMVA/MethodBase.h>
#include <TMVA/Reader.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace peer {

using ROOT::RVecF;
using Indices = ROOT::RVec<std::size_t>;

// The features in the order of standard.yaml, then weight, fold and region.
using Row = std::array<float, 20>;

struct Muon {
   int count;
   float pt, eta, phi;
};

inline float Opening(float a, float b)
{
   return std::abs(float(M_PI) - std::abs(std::abs(a - b) - float(M_PI)));
}

inline float DeltaR(float eta1, float phi1, float eta2, float phi2)
{
   const float eta = eta1 - eta2, phi = Opening(phi1, phi2);
   return std::sqrt(eta * eta + phi * phi);
}

inline Muon GoodMuon(const RVecF &pt, const RVecF &eta, const RVecF &phi, const RVecF &iso)
{
   Muon muon{};
   for (std::size_t i = 0; i < pt.size(); ++i)
      if (pt[i] > 35 && std::abs(eta[i]) < 2.1 && iso[i] < 0.1)
         muon = {muon.count + 1, pt[i], eta[i], phi[i]};
   return muon;
}

inline Indices GoodJets(const Muon &muon, const RVecF &pt, const RVecF &eta, const RVecF &phi)
{
   Indices jets;
   for (std::size_t i = 0; i < pt.size(); ++i)
      if (pt[i] > 40 && std::abs(eta[i]) < 2.4 && DeltaR(eta[i], phi[i], muon.eta, muon.phi) >= 0.4)
         jets.push_back(i);
   std::sort(jets.begin(), jets.end(), [&](auto a, auto b) { return pt[a] != pt[b] ? pt[a] > pt[b] : a < b; });
   return jets;
}

inline float CountTags(const Indices &jets, const RVecF &btag)
{
   return std::count_if(jets.begin(), jets.end(), [&](auto i) { return btag[i] > 0.9; });
}

inline Row MakeRow(const Muon &muon, const Indices &jets, float n_btags, const RVecF &pt, const RVecF &eta,
                   const RVecF &phi, const RVecF &mass, const RVecF &btag, float met, float met_phi, float weight,
                   ULong64_t event)
{
   float ht = 0, best_btag = 0, closest = INFINITY;
   for (auto i : jets) {
      ht += pt[i];
      best_btag = std::max(best_btag, btag[i]);
      closest = std::min(closest, DeltaR(eta[i], phi[i], muon.eta, muon.phi));
   }
   const auto momentum = [&](auto i) {
      return ROOT::Math::PxPyPzEVector(ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]));
   };
   const auto a = jets[0], b = jets[1];
   const auto dijet = momentum(a) + momentum(b);
   const float mt = std::sqrt(2 * muon.pt * met * (1 - std::cos(muon.phi - met_phi)));
   return {float(jets.size()), n_btags, ht, best_btag, closest, pt[a], eta[a], pt[b], eta[b],
           float(dijet.M()), float(dijet.Pt()), DeltaR(eta[a], phi[a], eta[b], phi[b]), muon.pt, muon.eta,
           met, mt, Opening(phi[a], met_phi), weight, float(event % 5), float(met <= 20)};
}

template <typename Column>
ROOT::RDF::RNode Scale(ROOT::RDF::RNode frame, const Variation &variation)
{
   const auto scale = [factor = 1 + variation.size](const Column &x) { return ROOT::RVec<Column>{x * factor}; };
   return frame.Vary(variation.branch, scale, {variation.branch}, 1, variation.name);
}

inline ROOT::RDF::RNode Vary(ROOT::RDF::RNode frame, const Variation &variation)
{
   if (!variation.about_truth)
      return variation.branch == "MET_pt" ? Scale<float>(frame, variation) : Scale<RVecF>(frame, variation);
   const auto smear = [size = variation.size](const RVecF &pt, const RVecF &truth) {
      return ROOT::RVec<RVecF>{pt + size * (pt - truth)};
   };
   return frame.Vary(variation.branch, smear, {variation.branch, "Jet_genPt"}, 1, variation.name);
}

struct Selection::Booked {
   std::vector<ROOT::RDF::RResultHandle> handles;
   std::map<std::string, ROOT::RDF::RResultPtr<double>> sums;
   std::map<std::string, ROOT::RDF::Experimental::RResultMap<std::vector<Row>>> rows;
};

Selection::Selection() : fBooked(std::make_unique<Booked>()) {}

Selection::~Selection() = default;

void Selection::Run()
{
   ROOT::RDF::RunGraphs(fBooked->handles);
}

double Selection::SumOfWeights(const std::string &sample)
{
   return *fBooked->sums.at(sample);
}

std::size_t Selection::Size(const std::string &sample, const std::string &key)
{
   return fBooked->rows.at(sample)[key].size();
}

void Selection::Copy(const std::string &sample, const std::string &key, float *out)
{
   for (const auto &row : fBooked->rows.at(sample)[key])
      out = std::copy(row.begin(), row.end(), out);
}

void Selection::Book(const std::string &sample, const std::vector<std::string> &files, bool simulated,
                     const std::vector<Variation> &variations)
{
   ROOT::RDF::RNode frame = ROOT::RDataFrame("Events", files).Filter([](bool on) { return on; }, {"HLT_IsoMu24"});
   if (simulated) {
      fBooked->sums[sample] = ROOT::RDataFrame("Runs", files).Sum<double>("genEventSumw");
      fBooked->handles.push_back(fBooked->sums[sample]);
      frame = frame.Define("weight", [](float a, float b) { return a * b; }, {"genWeight", "puWeight"});
      for (const auto &variation : variations)
         frame = Vary(frame, variation);
   } else {
      frame = frame.Define("weight", [] { return 1.f; });
   }
   auto rows = frame.Define("muon", GoodMuon, {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_iso"})
                  .Filter([](const Muon &muon) { return muon.count == 1; }, {"muon"})
                  .Define("jets", GoodJets, {"muon", "Jet_pt", "Jet_eta", "Jet_phi"})
                  .Filter([](const Indices &jets) { return jets.size() >= 2; }, {"jets"})
                  .Define("n_btags", CountTags, {"jets", "Jet_btag"})
                  .Filter([](float n) { return n >= 1; }, {"n_btags"})
                  .Define("row", MakeRow,
                          {"muon", "jets", "n_btags", "Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag",
                           "MET_pt", "MET_phi", "weight", "event"})
                  .Take<Row>("row");
   fBooked->rows.emplace(sample, ROOT::RDF::Experimental::VariationsFor(rows));
   fBooked->handles.push_back(rows);
}

void AddEvents(TMVA::DataLoader &loader, std::size_t n, std::size_t width, const float *values,
               const bool *is_signal, const double *weights)
{
   // TMVA insists on a test set and scores it, so it gets only a token one.
   for (std::size_t i = 0; i < n; ++i) {
      const std::vector<double> event(values + i * width, values + (i + 1) * width);
      const char *kind = is_signal[i] ? "Signal" : "Background";
      loader.AddEvent(kind, TMVA::Types::kTraining, event, weights[i]);
      if (i % 100 == 0)
         loader.AddEvent(kind, TMVA::Types::kTesting, event, weights[i]);
   }
}

void Score(const std::string &model, const std::vector<std::string> &names, std::size_t n, const float *values,
           float *scores)
{
   TMVA::Reader reader("Silent");
   std::vector<float> event(names.size());
   for (std::size_t i = 0; i < names.size(); ++i)
      reader.AddVariable(names[i], &event[i]);
   auto *method = dynamic_cast<TMVA::MethodBase *>(reader.BookMVA("BDTG", model));
   for (std::size_t i = 0; i < n; ++i) {
      std::copy_n(values + i * event.size(), event.size(), event.begin());
      scores[i] = reader.EvaluateMVA(method);
   }
}

} // namespace peer
